from hashlib import sha256

import pytest

from audit import InputError
from audit.model_files.folders import Folder, model_sha256, read_model, write_model


def test_one_hash_covers_every_file_and_name(tmp_path):
    model = tmp_path / "model"
    write_model(model, Folder({"b": b"2", "a": b"1"}))
    listing = "".join(f"{sha256(c).hexdigest()}  {n}\n" for n, c in (("a", b"1"), ("b", b"2")))
    seen = [sha256(listing.encode()).hexdigest()]
    assert [model_sha256(model)] == [sha256(read_model(model)).hexdigest()] == seen
    (model / "inner").mkdir()
    for change in (
        lambda: (model / "inner" / ".hidden").write_bytes(b""),
        lambda: (model / "a").rename(model / "c"),
        lambda: (model / "b").write_bytes(b"3"),
    ):
        change()
        assert model_sha256(model) not in seen
        seen.append(model_sha256(model))


def test_what_cannot_be_hashed_is_refused(tmp_path):
    with pytest.raises(InputError, match="empty folder"):
        read_model(tmp_path)
    (tmp_path / "loop").symlink_to(tmp_path)
    with pytest.raises(InputError, match="no plain file"):
        read_model(tmp_path)
