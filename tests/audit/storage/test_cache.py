"""Finished work is reused, and never where anything that decides it has changed."""

import sys

import numpy as np
import pytest
from safetensors.numpy import load_file

import audit
from audit.jobs.lineage import Lineage, Step
from audit.jobs.probing import probing
from audit.storage.cache import Cache
from tests.audit.material import cached_files, digits_file, plan_of, small_audit, without_times


def test_only_what_is_new_is_trained(tmp_path, cache):
    def run(**more):
        before = cached_files(cache)
        findings = audit.run(
            small_audit(tmp_path, **{"methods": ["retrain"]} | more), tmp_path, workers=1
        )
        after = cached_files(cache)
        assert before.items() <= after.items()
        new = (load_file(cache / "runs" / name) for name in after.keys() - before.keys())
        return findings, sum("cost" in arrays for arrays in new)

    first, made = run()
    assert made == 5  # Two worlds are trained and probed, and one method is run.
    again, made = run()
    assert (made, without_times(again)) == (0, without_times(first))
    assert (tmp_path / "earlier/1/findings.json").read_text("utf-8") == first.model_dump_json(
        indent=1
    )
    assert run(epsilon=2, confidence=0.9)[1] == 0
    longer, made = run(runs=40)
    assert made == 5
    assert (
        longer.methods[0].attacks[0].unlearned_scores[:32]
        == first.methods[0].attacks[0].unlearned_scores
    )


def test_any_changed_byte_and_any_other_name_make_a_result_absent(tmp_path):
    cache = Cache(tmp_path)
    cache["a"] = {"weights": np.arange(6.0), "flags": np.array([True, False])}
    path = cache.folder / "a.safetensors"
    whole = path.read_bytes()
    for place in range(len(whole)):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        assert "a" not in Cache(tmp_path)
    path.write_bytes(whole)
    assert cache["a"]["weights"].tolist() == [0, 1, 2, 3, 4, 5]
    path.with_stem("b").write_bytes(whole)
    assert "b" not in cache
    path.write_bytes(whole[:-1])
    with pytest.raises(OSError, match="damaged"):
        cache["a"]


def test_a_damaged_file_is_made_again_and_workers_change_nothing(tmp_path, cache):
    settings = small_audit(tmp_path, methods=["fisher"])
    alone = audit.run(settings, tmp_path, workers=1)
    for number, path in enumerate((cache / "runs").iterdir()):
        path.write_bytes(path.read_bytes()[:-1000] + bytes(1000 * (number % 2)))
    assert without_times(audit.run(settings, tmp_path, workers=2)) == without_times(alone)


def keys(content, base):
    plan = plan_of(content, base)
    unlearned = Lineage.through(0, "original", Step(plan.specs[-1]))
    trained = [Lineage(0, world).key(plan.setup) for world in ("original", "retrained")]
    return [*trained, probing(plan.setup, unlearned, plan.criteria.threat_model).key]


def edit_a_pixel(content, folder):
    arrays = dict(np.load(folder / "digits.npz"))
    arrays["x"][7, 3, 3] += 1
    np.savez(folder / "digits.npz", **arrays)


def edit(name, text):
    return lambda content, folder: (folder / name).write_text(text)


def setting(section, **values):
    return lambda content, folder: content[section].update(values)


@pytest.mark.parametrize(
    ("change", "remade"),
    [
        (setting("audit", epsilon=2), [False, False, False]),
        (edit_a_pixel, [True, True, True]),
        (setting("audit", seed=1), [True, True, True]),
        (setting("learner", momentum=0.8), [True, True, True]),
        (setting("forget", random=31), [False, True, True]),
        (setting("audit", threat_model="weights"), [False, False, True]),
        (edit("mine.py", "def unlearn(*_): return"), [False, False, True]),
        (edit("my_constants.py", "RATE = 2"), [False, False, True]),
        (edit("rates.txt", "2"), [False, False, True]),
    ],
)
def test_a_change_remakes_just_what_depends_on_it(tmp_path, change, remade):
    (tmp_path / "mine.py").write_text("def unlearn(*_):\n    import my_helper")
    (tmp_path / "my_helper.py").write_text("from my_constants import RATE")
    (tmp_path / "my_constants.py").write_text("RATE = 1")
    (tmp_path / "rates.txt").write_text("1")
    content = small_audit(tmp_path, methods=["mine.py:unlearn"], depends=["rates.txt"])
    before = keys(content, tmp_path)
    change(content, tmp_path)
    assert [old != new for old, new in zip(before, keys(content, tmp_path), strict=True)] == remade


def test_an_edited_import_is_loaded_afresh(tmp_path):
    (tmp_path / "answers.py").write_text(
        "import my_answer\ndef unlearn(*given): return my_answer.VALUE"
    )
    content = {
        "data": {"source": digits_file(tmp_path)},
        "forget": {"random": 3},
        "audit": {"methods": ["answers.py:unlearn"]},
    }
    for value in (1, 2):
        (tmp_path / "my_answer.py").write_text(f"VALUE = {value}")
        assert plan_of(content, tmp_path).specs[1].method.function() == value


def test_code_from_another_folder_of_the_users_is_part_of_the_key(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))
    (tmp_path / "src").mkdir()
    code = f"import sys; sys.path.append({str(tmp_path / 'src')!r})\nfrom my_far import unlearn"
    (tmp_path / "near.py").write_text(code)
    found = []
    for value in (1, 22):
        (tmp_path / "src" / "my_far.py").write_text(f"def unlearn(*_): return {value}")
        found.append(keys(small_audit(tmp_path, methods=["near.py:unlearn"]), tmp_path)[2])
    assert found[0] != found[1]
