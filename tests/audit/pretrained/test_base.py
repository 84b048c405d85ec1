"""Last week's model as this week's base."""

import shutil
from datetime import date
from pathlib import Path

import pytest

import audit
from audit import InputError
from audit.engine.session import open_plan
from audit.planning.ledger_state import Work
from tests.audit.material import plan_of
from tests.audit.pretrained.material import make_base, messages, settings_for
from unlearners.learners.pretrained.base import Base


@pytest.fixture
def old(tmp_path):
    audit.train(settings_for(tmp_path, epochs=1), "none", tmp_path / "old")
    return tmp_path / "old"


def starting_from(base, rows=120, **learner):
    settings = settings_for(base.parent, table=messages(rows), epochs=1, **learner)
    settings["learner"]["pretrained"] = base
    return settings


def test_a_model_of_this_data_is_no_base(old):
    (old / "README.md").write_text("Our model.")
    old.with_name("latest").symlink_to(old)
    shutil.copytree(old, old.with_name("links"), copy_function=lambda a, b: Path(b).symlink_to(a))
    for name in ("old", "latest", "links"):
        with pytest.raises(InputError, match="made from this data"):
            plan_of(starting_from(old.with_name(name), starts_from=[old.with_name(name)]))


def test_a_model_of_other_data_is_in_doubt_until_it_is_declared(old):
    settings, new = starting_from(old, 124), old.with_name("new")
    assert audit.unlearn(settings, "retrain", None, new).claim is None
    assert plan_of(settings).starting_weights.undeclared == [f"{old} (a model with a receipt)"]
    weights = plan_of(starting_from(old, 124, starts_from=[old])).starting_weights
    assert (list(weights.files), weights.undeclared) == ([str(old)], [])
    with pytest.raises(InputError, match="is no part of"):
        plan_of(starting_from(old, 124, starts_from=[new]))


def test_the_judged_model_is_not_its_own_base(old):
    copy = shutil.copytree(old, old.with_name("copy"))
    for model in (copy, old, old / "model.safetensors"):
        with pytest.raises(InputError, match="has the very weights of"):
            open_plan(starting_from(copy), "finetune", work=Work("certify", model))


def test_a_model_is_judged_from_inside_its_folder(tmp_path, monkeypatch):
    settings = settings_for(tmp_path, epochs=1)
    audit.unlearn(settings, "retrain", None, tmp_path / "new")
    monkeypatch.chdir(tmp_path / "new")
    found = audit.certify(settings, "retrain", ".", tmp_path / "out", workers=1).certificate
    assert (found.model_name, found.verdict) == ("new", "proven")


def test_the_hash_covers_every_tokenizer_file(tmp_path):
    make_base(tmp_path)
    hashes = {Base.in_folder("base", tmp_path, True).sha256}
    for name in ("bpe.codes", "source.spm", "words.tiktoken"):
        (tmp_path / name).write_text("a b")
        hashes.add(Base.in_folder("base", tmp_path, True).sha256)
    assert len(hashes) == 4


def test_the_ledger_clears_only_a_folder_that_left_out_all_who_asked(tmp_path):
    def settings(base, rows):
        forget = {"ledger": tmp_path / "erasures.db"}
        return starting_from(tmp_path / base, rows) | {"forget": forget}

    audit.train(settings("base", 120), "none", tmp_path / "old")
    audit.request(settings("base", 120), ["0"], reference="R1", received=date.today())
    audit.unlearn(settings("base", 120), "retrain", None, tmp_path / "new")
    assert not plan_of(settings("new", 124)).starting_weights.undeclared
    for name in ("old", "new"):
        (tmp_path / name / "README.md").write_text("Our model.")
    assert plan_of(settings("new", 124)).starting_weights.undeclared
    with pytest.raises(InputError, match="did not leave out 1 of those"):
        plan_of(settings("old", 124))
