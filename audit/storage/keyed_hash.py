"""Keyed hashes. With a plain one, whoever holds the data could try each person as the request."""

import hmac
import os
import secrets
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from audit.common.errors import InputError
from audit.common.files import read_bytes
from audit.storage.files import PRIVATE, cache_folder, make_private_folder, temporary

_KEY_BYTES = 32

Keyer = Callable[[str], str]


def key_path() -> Path:
    chosen = os.environ.get("UNLEARN_AUDIT_HASH_KEY")
    return Path(chosen or cache_folder() / "hash.key").expanduser()


def keyed(digest: str) -> str:
    """HMAC-SHA-256 under the controller's key, which is made on first use."""
    return keyer()(digest)


def keyer() -> Keyer:
    """`keyed` for many texts, which reads the key once."""
    path = key_path()
    if not path.exists():
        _create(path)
    key = read_bytes(path)
    if len(key) < _KEY_BYTES:
        raise InputError(f"{path} is too short for a key; restore it, or remove it for a new one")
    return lambda text: hmac.digest(key, text.encode(), "sha256").hex()


def _create(path: Path) -> None:
    """A link appears whole and never replaces a file, so audits that start together agree."""
    try:
        make_private_folder(path.parent)
        with temporary(path.parent) as part, suppress(FileExistsError):
            part.touch(PRIVATE)
            part.write_text(secrets.token_hex(_KEY_BYTES))
            path.hardlink_to(part)
    except OSError as error:
        raise InputError(
            f"cannot keep a key in {path}: {error.strerror}; set UNLEARN_AUDIT_CACHE or "
            "UNLEARN_AUDIT_HASH_KEY"
        ) from error
