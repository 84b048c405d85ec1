"""Replay's verdicts for seven learners, and what it costs beside one training.

    python -m benchmarks.replay ADULT_DATA [--part verdicts timing] [--out FILE]

ADULT_DATA is the UCI file adult.data. Each model is made by an ordinary script that knows nothing
of the audit. Results are added to FILE, and those that it has already are not run again.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits

import audit
from audit.storage.person_results import table_path

COLUMNS = "age work weight school years marital job role race sex gain loss hours country income"
TABLE_CODE = {
    "xgboost": "import xgboost\ndef fit(X, y):\n    return xgboost.XGBClassifier("
    "n_estimators={size}, subsample=0.8, random_state=0).fit(X, y)",
    "lightgbm": "import lightgbm\ndef fit(X, y):\n    return lightgbm.LGBMClassifier("
    "n_estimators={size}, subsample=0.8, subsample_freq=1, random_state=0, verbose=-1"
    ").fit(X, y).booster_",
    "forest": "from sklearn.ensemble import RandomForestClassifier as Forest\ndef fit(X, y):\n"
    "    return Forest({size} // 4, min_samples_leaf=5, max_depth=12, random_state=0).fit(X, y)",
    "logistic": "from sklearn import linear_model, pipeline, preprocessing\ndef fit(X, y):\n"
    "    steps = preprocessing.StandardScaler(), linear_model.LogisticRegression()\n"
    "    return pipeline.make_pipeline(*steps).fit(X, y)",
}
LOOP = """
import torch
from torch import nn

def build():
    return nn.Sequential(nn.BatchNorm1d(14), nn.Linear(14, 32), nn.ReLU(), nn.Linear(32, 2))

def train(net, loader):
    optimiser = torch.optim.Adam(net.parameters())
    for inputs, labels in loader:
        optimiser.zero_grad()
        nn.functional.cross_entropy(net(inputs), labels).backward()
        optimiser.step()
"""
SCRIPT = """
import json, sys, time
import numpy as np, pandas as pd
{imports}
table = pd.read_csv("table.csv") if {is_table} else dict(np.load("digits.npz"))
for name, gone in json.loads(sys.argv[1]).items():
    if {is_table}:
        kept = table[~table["id"].isin(gone)]
        X, y = kept.drop(columns=["id", "income"]), kept["income"]
    else:
        X, y = (np.delete(table[key], gone, axis=0) for key in "xy")
    start = time.perf_counter()
    {train}
    print(time.perf_counter() - start)
    {save}
"""
OURS = (
    "model = u.train(u.Learner(network={!r}, epochs=2), u.Records.of(np.array(X, 'float32'), "
    "np.array(y)), u.Run(np.random.default_rng(0)))"
)
OWN = (
    "torch.manual_seed(0); model = prod.build(); prod.train(model, DataLoader(TensorDataset("
    "torch.tensor(np.array(X, 'float32')), torch.tensor(np.array(y))), 64, shuffle=True))"
)
ENDINGS = {"xgboost": "json", "lightgbm": "txt", "forest": "skops", "logistic": "skops"}
LEARNERS = [*ENDINGS, "mlp", "cnn", "loop"]


def adult(path: Path, rows: int | None) -> pd.DataFrame:
    """Words become codes, so that every learner can take it. More rows than it has are redrawn."""
    table = pd.read_csv(path, names=COLUMNS.split())
    for name in table.select_dtypes(exclude="number"):
        table[name] = pd.factorize(table[name], sort=True)[0]
    if rows and rows > len(table):
        table = table.sample(rows, replace=True, random_state=0)
        table["weight"] += np.random.default_rng(0).integers(1000, size=rows)
    return table[:rows].reset_index(drop=True).rename_axis("id").reset_index()


def prepare(folder: Path, learner: str, table: pd.DataFrame, size: int) -> None:
    imports, save = "import torch, unlearners as u", "torch.save(model.state_dict(), name)"
    train, code = OURS.format(learner), LOOP
    if learner in TABLE_CODE:
        is_skops, code = ENDINGS[learner] == "skops", TABLE_CODE[learner].format(size=size)
        imports, train = "import prod" + ", skops.io" * is_skops, "model = prod.fit(X, y)"
        save = "skops.io.dump(model, name)" if is_skops else "model.save_model(name)"
    elif learner == "loop":
        imports, train = "import prod, torch\nfrom torch.utils.data import *", OWN
    script = SCRIPT.format(imports=imports, is_table=learner != "cnn", train=train, save=save)
    (folder / "script.py").write_text(script)
    (folder / "prod.py").write_text(code)
    table.to_csv(folder / "table.csv", index=False)
    digits = load_digits()
    images = digits.images[:600, None].astype("float32")
    np.savez(folder / "digits.npz", x=images, y=digits.target[:600])


def write_audit_file(folder: Path, learner: str, asked: list[int]) -> Path:
    data = f'source = "table.csv"\nlabel = "income"\nid = "id"\n[forget]\nids = {asked}'
    if learner == "cnn":
        data = f'source = "digits.npz"\n[forget]\nrows = {asked}'
    own = {"loop": 'network = "prod.py:build"\ntrain = "prod.py:train"'}
    own |= dict.fromkeys(TABLE_CODE, 'fit = "prod.py:fit"')
    stated = own.get(learner, f'network = "{learner}"\nepochs = 2\nbatch_size = 64')
    (path := folder / "audit.toml").write_text(
        f'[data]\n{data}\n[learner]\n{stated}\n[audit]\ndevice = "cpu"\n'
    )
    return path


def timed(folder: Path, *arguments: str) -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run([sys.executable, *arguments], cwd=folder, stdout=subprocess.PIPE)
    return time.perf_counter() - start, done.stdout.decode()


def verdicts(folder: Path, learner: str, path: Path) -> dict[str, object]:
    """The person who is left in is drawn at random. Where replay cannot tell, no tests are run."""
    prepare(folder, learner, adult(path, 2_000), 20)
    rng, ending = np.random.default_rng(0), ENDINGS.get(learner, "pt")
    requests = {n: rng.choice(600, n, replace=False).tolist() for n in (1, 12, 200)}
    files = {f"honest{n}.{ending}": asked for n, asked in requests.items()}
    files |= {f"missed{n}.{ending}": asked[1:] for n, asked in requests.items()}
    timed(folder, "script.py", json.dumps(files))
    found: dict[str, object] = {}
    for count, asked in requests.items():
        settings = write_audit_file(folder, learner, asked)
        for kind in "honest", "missed":
            with patch("audit.api.certify.leaves_to_tests", return_value=False):
                model = folder / f"{kind}{count}.{ending}"
                findings = audit.certify(settings, "retrain", model, folder / "out")
            judged = findings.certificate
            people = pd.read_csv(table_path(findings.provenance.plan_sha256, judged.model_sha256))
            named = people[people["result"] == "remembered"]["person"].tolist()
            verdict = "to the tests" if judged.replay.outcome == "differs" else judged.verdict
            right = "" if not named else ", named" if named == asked[:1] else ", WRONGLY NAMED"
            found[f"{kind} {count}"] = f"{verdict}{right} ({judged.replay.trainings})"
    return found


def timing(folder: Path, learner: str, path: Path, rows: int | None) -> dict[str, object]:
    """`script` and `certify` are whole processes; `fit` is the call that trains, alone."""
    prepare(folder, learner, adult(path, rows), 100)
    asked, name = list(range(0, 120, 10)), f"model.{ENDINGS.get(learner, 'pt')}"
    script, printed = timed(folder, "script.py", json.dumps({name: asked}))
    settings = write_audit_file(folder, learner, asked)
    command = "certify", str(settings), "--method=retrain", f"--model={name}", "--out=out"
    certify, _ = timed(folder, "-c", "from audit.cli import app; app()", *command)
    judged = json.loads((folder / "out" / "findings.json").read_text())["certificate"]
    seconds = {"fit": float(printed), "script": script, "certify": certify}
    seconds["2.5 scripts + 3"] = 2.5 * script + 3
    return {"verdict": judged["verdict"]} | {key: round(each, 1) for key, each in seconds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("adult", type=Path)
    parser.add_argument("--part", nargs="+", choices=["verdicts", "timing"], default=["verdicts"])
    parser.add_argument("--learners", nargs="+", choices=LEARNERS, default=LEARNERS)
    parser.add_argument("--out", type=Path, default=Path("replay.json"))
    given = parser.parse_args()
    cases = {f"verdicts {each}": (verdicts, each) for each in given.learners}
    cases |= {f"timing {each} Adult": (timing, each, None) for each in given.learners}
    cases |= {f"timing {each} million": (timing, each, 10**6) for each in ("xgboost", "logistic")}
    cases.pop("timing cnn Adult", None)
    results = json.loads(given.out.read_text()) if given.out.exists() else {}
    for name, (measure, learner, *rows) in cases.items():
        if measure.__name__ not in given.part or learner not in given.learners:
            continue
        if name not in results:
            with TemporaryDirectory() as folder:
                results[name] = measure(Path(folder), learner, given.adult, *rows)
            given.out.write_text(json.dumps(results, indent=1))
        print(name, results[name], flush=True)


if __name__ == "__main__":
    main()
