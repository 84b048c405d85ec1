"""A model is a file or a folder. Either is read once, and known by the SHA-256 of what was read."""

from collections.abc import Iterator, Mapping
from hashlib import sha256
from os import fsencode
from pathlib import Path

from audit.common.errors import InputError
from audit.common.files import read_bytes, reading, sha256_of
from audit.storage.files import make_private_folder, temporary, write_whole

_MOST_FILES = 1000


class Folder(bytes):
    """As bytes, the list that `sha256sum` prints of all its files, in the order of their names."""

    files: dict[str, bytes]
    """By their paths inside the folder."""

    def __new__(cls, files: Mapping[str, bytes]) -> "Folder":
        folder = super().__new__(cls, _listing({n: sha256(files[n]).hexdigest() for n in files}))
        folder.files = dict(files)
        return folder

    def __getnewargs__(self) -> tuple[dict[str, bytes]]:  # type: ignore[override]
        return (self.files,)


def with_its_name(path: Path) -> Path:
    """`.` and `..` do not say what a folder is called."""
    return path.resolve() if path.name in ("", "..") else path


def read_model(path: Path) -> bytes:
    """A file's bytes, or a `Folder`."""
    if not path.is_dir():
        return read_bytes(path)
    return Folder({name: read_bytes(path / name) for name in file_names(path)})


def model_sha256(path: Path) -> str:
    """Of what `read_model` gives."""
    if not path.is_dir():
        return sha256_of(path)
    return sha256(_listing({name: sha256_of(path / name) for name in file_names(path)})).hexdigest()


def write_model(path: Path, content: bytes) -> None:
    """Whole or not at all."""
    if not isinstance(content, Folder):
        write_whole(path, content)
        return
    with temporary(path.parent) as unfinished:
        make_private_folder(unfinished)
        for name, each in content.files.items():
            write_whole(unfinished / name, each)
        unfinished.rename(path)


def file_names(folder: Path) -> list[str]:
    """At any depth, hidden ones too. A link to a file counts as that file."""
    names = []
    with reading(folder):
        for path in _files(folder):
            names.append(path.relative_to(folder).as_posix())
            if len(names) > _MOST_FILES:
                raise InputError(
                    f"{folder} has over {_MOST_FILES:,} files; give the model's own folder"
                )
    if not names:
        raise InputError(f"{folder} is an empty folder; give the model's file or folder")
    return sorted(names)


def _files(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.is_dir() and not path.is_symlink():
            yield from _files(path)
        elif path.is_file() and "\n" not in path.name:
            yield path
        else:
            raise InputError(f"{str(path)!r} is no plain file; move it out of the model's folder")


def _listing(hashes: Mapping[str, str]) -> bytes:
    return fsencode("".join(f"{hashes[name]}  {name}\n" for name in sorted(hashes)))
