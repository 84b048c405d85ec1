import shutil

from audit.storage.keyed_hash import keyed


def test_the_default_key_is_taken_over_from_the_cache_and_outlives_it(tmp_path, monkeypatch):
    monkeypatch.delenv("UNLEARN_AUDIT_HASH_KEY")
    monkeypatch.setenv("UNLEARN_AUDIT_CACHE", str(tmp_path / "cache"))
    first = keyed("text")
    monkeypatch.delenv("UNLEARN_AUDIT_CACHE")
    monkeypatch.setattr("audit.storage.files.user_cache_path", lambda _: tmp_path / "cache")
    monkeypatch.setattr("audit.storage.keyed_hash.user_data_path", lambda _: tmp_path / "data")
    assert keyed("text") == first
    shutil.rmtree(tmp_path / "cache")
    assert keyed("text") == first
