import shutil
import subprocess
import sys

import numpy as np
import pytest
from pypdf import PdfReader
from safetensors.numpy import load_file, save, save_file

import audit
from audit.model_files.receipts import subject_sha256
from audit.publishing.attachments import read_folder
from audit.storage.attempt_log import begin
from audit.storage.private_cache import OwnedCache
from tests.audit.external.test_decoys import plant
from tests.audit.material import plan_of
from tests.audit.verification.material import REQUEST, TABLE, command, settings, text_of


def test_the_folder_holds_no_id_row_or_hash_that_the_data_would_give(out, tmp_path, monkeypatch):
    pdf, content = out / "report.pdf", settings(tmp_path, methods=["retrain"])
    attached = [each for versions in PdfReader(pdf).attachments.values() for each in versions]
    files = [path.read_bytes() for path in out.iterdir()]
    everything = b" ".join([*attached, *files, text_of(pdf).encode()])
    assert plan_of(content).sha256.encode() in everything

    monkeypatch.setenv("UNLEARN_AUDIT_HASH_KEY", str(tmp_path / "an outsider's.key"))
    guess = plan_of(content)
    hashes = guess.sha256, guess.setup.sha256, guess.setup.data_sha256, subject_sha256(guess.setup)
    incomes = TABLE["income"][TABLE["customer"].isin(REQUEST)].map(str)
    assert [each for each in (*REQUEST, *incomes, *hashes) if each.encode() in everything] == []


def test_an_earlier_attempt_is_listed_in_the_findings_and_the_report(out, tmp_path):
    first = read_folder(out).findings
    assert first.provenance.history.earlier == []
    begin(first.data.sha256, "another request", "0" * 64, first.criteria)
    again = audit.run(settings(tmp_path, methods=["retrain"], epsilon=0.5), out, workers=1)
    (attempt,) = again.provenance.history.earlier
    assert (attempt.plan_sha256, attempt.epsilon) == (first.provenance.plan_sha256, 1)
    assert attempt.file_verdict == first.certificate.verdict
    assert again.provenance.history.other_requests == 1
    assert "Earlier attempts: 1 found" in text_of(out / "report.pdf")


def test_purging_one_audit_leaves_other_data_and_the_log(out, tmp_path):
    cache = tmp_path / "cache"
    OwnedCache("a" * 64)["b" * 64] = {}
    (cache / "runs" / "mine.safetensors").write_text("a user's own file")

    def left():
        return {path.stem for path in cache.rglob("*") if path.suffix in (".safetensors", ".csv")}

    assert command("purge").exit_code == 2
    assert audit.purge(out).remaining == 1
    assert left() == {"b" * 64, "mine"}
    with pytest.raises(audit.InputError, match="lacks this audit's outputs"):
        audit.verify(out, refit=True)
    assert command("purge", "--all").exit_code == 0
    assert left() == {"mine"}
    assert len(list(cache.glob("attempts/*/*.json"))) == 1


def files_in(folder):
    return {path for path in folder.rglob("*") if not path.is_dir()}


def outliving_a_purge(cache):
    """The log of attempts and each person's result, neither of which holds an id."""
    kept = files_in(cache / "attempts") | set(cache.glob("people/*.json"))
    assert not [each for each in REQUEST for path in kept if each in path.read_text()]
    return kept


def test_purging_takes_no_file_for_its_name(out, tmp_path):
    cache, name = tmp_path / "cache", "c" * 64
    theirs = {
        "runs/first/202601041530.csv": b"mine",
        f"runs/{name}.safetensors": save({"weights": np.ones(2)}),
        f"runs/.{name[:32]}.part": b"half a download",
        f"indexes/{name}.safetensors": save({"weights": np.ones(2)}),
        "exposure/202601041530.csv": b"method,person\n",
        f"owners/{name}/{name}.safetensors": b"mine",
        "temporary/notes.txt": b"mine",
    }
    for path, content in theirs.items():
        (cache / path).parent.mkdir(parents=True, exist_ok=True)
        (cache / path).write_bytes(content)
    kept = outliving_a_purge(cache) | {cache / path for path in theirs}
    assert audit.purge().remaining == 0
    assert files_in(cache) == kept


@pytest.mark.parametrize("state", ["of 0.1.0", "zeroed", "without its records"])
def test_purging_takes_all_of_ours(out, tmp_path, state):
    cache = tmp_path / "cache"
    for path in [*cache.glob("runs/*"), *cache.glob("indexes/*")]:
        if state == "of 0.1.0":
            save_file(load_file(path), path)
            (path.parent / f".{path.name[:32]}.part").write_bytes(path.read_bytes()[:50])
        elif state == "zeroed":
            path.write_bytes(bytes(100))
    if state == "without its records":
        shutil.rmtree(cache / "owners")
        shutil.rmtree(cache / "attempts")
    audit.purge()
    assert files_in(cache) == outliving_a_purge(cache)


def test_purging_takes_what_a_killed_process_left_anywhere(out, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (elsewhere / "mine.part").write_text("mine")
    script = (
        "import os, pathlib, sys\n"
        "from audit.storage.cache import Cache\n"
        "from audit.storage.files import temporary, write_whole\n"
        "with temporary(folder := pathlib.Path(sys.argv[1])) as pilot:\n"
        "    Cache(pilot)['a'] = {}\n"
        "    pathlib.Path.replace = lambda *_: os._exit(9)\n"
        "    write_whole(folder / 'model.safetensors', b'weights')"
    )
    assert subprocess.run([sys.executable, "-c", script, elsewhere]).returncode == 9
    assert len(files_in(elsewhere)) == 3
    audit.purge()
    assert list(elsewhere.iterdir()) == [elsewhere / "mine.part"]
    assert not list((tmp_path / "cache" / "temporary").iterdir())


@pytest.mark.parametrize("folder", ["runs", "indexes"])
def test_damage_in_the_cache_is_not_blamed_on_the_report(out, tmp_path, folder):
    for path in (tmp_path / "cache" / folder).iterdir():
        path.write_bytes(path.read_bytes()[:-1] + b"\x07")
    with pytest.raises(audit.InputError, match="damaged"):
        audit.verify(out, refit=True)


def test_only_the_results_are_for_others_to_read(made, tmp_path):
    def modes(*paths):
        return {path.stat().st_mode & 0o077 for path in paths}

    (tmp_path / "ordinary").touch()
    plant(tmp_path)
    planted = next(tmp_path.rglob("seal.json")).parent
    for folder in made / "cache", planted:
        assert modes(folder, *folder.rglob("*")) == {0}
    assert modes(made / "model.safetensors") == {0}
    assert modes(*(made / "out").iterdir()) == modes(tmp_path / "ordinary")
