import json
import random
from hashlib import sha256

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader
from scipy.stats import binom
from typer.testing import CliRunner

import audit
from audit.cli import app
from tests.audit.external.material import CLASSES, saved

ROWS = pd.DataFrame(
    {
        "Customer": [f"{number:04}" for number in range(300)],
        "note": '=1,5; "x"',
        "Label": np.resize(CLASSES, 300),
    }
)


def read(path):
    return pd.read_csv(path, sep=";", dtype=str)


def plant(folder, out="decoys", rows=ROWS, **options):
    table = saved(folder / "train.csv", rows, sep=";")
    options = {"id_column": "customer", "count": 100} | options
    return audit.plant_decoys(table, out=folder / out, **options)


@pytest.fixture
def planted(tmp_path, monkeypatch):
    """With a repeatable lot, so that no test depends on luck."""
    with monkeypatch.context() as patch:
        patch.setattr("audit.api.plant.SystemRandom", lambda: random.Random(0))
        return plant(tmp_path)


def losses(planted, memory, seed=0):
    pool = read(planted.pool)[["Customer"]]
    trained = pool["Customer"].isin(read(planted.add)["Customer"])
    loss = np.exp(np.random.default_rng(seed).normal(size=len(pool)) - memory * trained)
    return pool.assign(loss=loss).sort_values("loss")


def audited(folder, table, **options):
    path = saved(folder / "losses.csv", table)
    return audit.audit_decoys(folder / "decoys", path, out=folder / "out", **options)


def test_decoys_are_mislabelled_and_leave_the_other_rows_as_they_were(planted):
    keep, add, pool = map(read, (planted.keep, planted.add, planted.pool))
    is_decoy = ROWS["Customer"].isin(pool["Customer"])
    assert keep.to_numpy().tolist() == ROWS[~is_decoy].to_numpy().tolist()
    assert (len(pool), len(add), len(add.merge(pool))) == (100, 50, 50)
    both = pool.merge(ROWS, on=["Customer", "note"])
    assert len(both) == 100
    assert (both["Label_x"] != both["Label_y"]).all()
    assert set(both["Label_x"]) == set(CLASSES)


def test_the_lot_follows_no_seed(tmp_path):
    drawn = []
    for out in "first", "second":
        random.seed(0)
        drawn.append(set(read(plant(tmp_path, out, count=300).add)["Customer"]))
    assert drawn[0] != drawn[1]


def test_a_seal_is_never_overwritten(tmp_path, planted):
    with pytest.raises(audit.InputError, match="never overwritten"):
        plant(tmp_path)
    assert sha256((tmp_path / "decoys/seal.json").read_bytes()).hexdigest() == planted.seal_sha256


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"count": 301}, "use 2 to 300"),
        ({"count": 6}, "can show at most"),
        ({"id_column": "note"}, "row 3: the id .* comes a second time"),
        ({"id_column": "id"}, "has no column 'id'"),
        ({"rows": ROWS.assign(Label="cat")}, "two are needed"),
    ],
)
def test_faults_are_found_before_anything_is_planted(tmp_path, options, message):
    with pytest.raises(audit.InputError, match=message):
        plant(tmp_path, **options)
    assert not (tmp_path / "decoys").exists()


@pytest.mark.parametrize("memory", [3, -3])
def test_remembering_fails_and_so_does_forgetting_too_hard(tmp_path, planted, no_pdf, memory):
    (method,) = audited(tmp_path, losses(planted, memory)).methods
    assert method.verdict == "failed"
    assert 5 < method.epsilon_lower <= method.epsilon_ceiling
    assert method.bands[0].trained_on == (10 if memory > 0 else 0)


def test_a_model_without_memory_is_rarely_accused_and_never_passed(tmp_path, planted, no_pdf):
    found = [audited(tmp_path, losses(planted, 0, seed)).methods[0] for seed in range(20)]
    assert sum(method.epsilon_lower > 0 for method in found) <= binom.isf(1e-3, 20, 0.05)
    assert {method.verdict for method in found if not method.epsilon_lower} == {"inconclusive"}


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("seal.json", '"epsilon": 1', '"epsilon": 9'),
        ("add.csv", "cat", "dog"),
        ("pool.csv", "0", ""),
    ],
)
def test_a_broken_seal_is_refused(tmp_path, planted, name, old, new):
    table, path = losses(planted, 3), tmp_path / "decoys" / name
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(audit.InputError, match="the seal is broken"):
        audited(tmp_path, table)


def test_another_seal_than_the_one_lodged_is_refused(tmp_path, planted):
    with pytest.raises(audit.InputError, match="--seal says"):
        audited(tmp_path, losses(planted, 3), seal_sha256=plant(tmp_path, "other").seal_sha256)


def test_losses_for_the_wrong_records_are_refused(tmp_path, planted):
    with pytest.raises(audit.InputError, match=r"losses\.csv lacks the id"):
        audited(tmp_path, losses(planted, 3)[:50])
    with pytest.raises(audit.InputError, match=r"seal\.json lacks the id"):
        audited(tmp_path, ROWS[["Customer"]].assign(loss=1.0))


def test_the_commands_lead_from_a_table_to_a_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path / "train.parquet", ROWS)
    command = "decoys plant train.parquet --id customer --count 200 --out decoys"
    printed = CliRunner().invoke(app, command).stdout
    seal = (tmp_path / "decoys/seal.sha256").read_text()[:64]
    assert seal in printed

    pool, add = (pd.read_parquet(f"decoys/{name}.parquet")["Customer"] for name in ("pool", "add"))
    np.savez("before.npz", ids=pool.to_numpy(str), losses=np.where(pool.isin(add), 0.1, 5))
    np.savez("after.npz", ids=pool.to_numpy(str), losses=np.full(200, 5.0))
    command = (
        f"decoys audit decoys --losses after.npz --original before.npz --seal {seal} --out out"
    )
    assert "could not be judged" in CliRunner().invoke(app, command).stdout
    methods = json.loads((tmp_path / "out/findings.json").read_text())["methods"]
    assert [method["verdict"] for method in methods] == ["failed", "inconclusive"]
    text = " ".join(" ".join(p.extract_text() for p in PdfReader("out/report.pdf").pages).split())
    assert "Do not cite this report as evidence that data was forgotten" in text
    assert seal in text.replace(" ", "")
