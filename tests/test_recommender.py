"""The manual's recommender, from the ratings to a certificate for the user's own file."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from tests.test_manual import blocks, run_commands, run_python


def test_the_row_of_a_requested_person_is_judged(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("audit.execution.scheduler.cpu_count", lambda **_: 1)
    rng = np.random.default_rng(0)
    user, item = np.repeat([1, 2, 3, 4, 5, 6, 7, 8, 9, 42], 20), np.tile(np.arange(20), 10)
    part = rng.choice(["train", "test"], 200, p=[0.7, 0.3])
    ratings = {"user": user, "item": item, "liked": (user + item) % 2, "part": part}
    pd.DataFrame(ratings).to_csv("ratings.csv", index=False)
    Path("recommender.py").write_text(code := blocks("pytorch", "python")[0])
    Path("recommender.toml").write_text(blocks("pytorch", "toml")[1])
    save, command = run_python(code)["save"], blocks("pytorch", "sh")[0]
    save("model.pt", without=[7, 42])
    run_commands(command)
    certificate = json.loads(Path("certificate/findings.json").read_bytes())["certificate"]
    assert (certificate["verdict"], certificate["basis"]) == ("proven", "replay")
    save("model.pt")
    run_commands(command, statuses=(3,))
