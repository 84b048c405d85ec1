"""Keyed hashes. With a plain one, whoever holds the data could try each person as the request."""

import hmac
import os
import secrets
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

from audit.common.errors import InputError
from audit.common.files import read_bytes
from audit.storage.files import PRIVATE, cache_folder, make_private_folder, temporary

_KEY_BYTES, _NAME = 32, "hash.key"

Keyer = Callable[[str], str]


def key_path() -> Path:
    """By default apart from the cache, which people clear: a ledger is lost with its key."""
    if chosen := os.environ.get("UNLEARN_AUDIT_HASH_KEY"):
        return Path(chosen).expanduser()
    is_placed = os.environ.get("UNLEARN_AUDIT_CACHE")
    return (cache_folder().expanduser() if is_placed else user_data_path("unlearn-audit")) / _NAME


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
    """A link appears whole and never replaces a file, so audits that start together agree.

    The first release kept the default key in the cache, and its receipts and logs need that one.
    """
    earlier = cache_folder().expanduser() / _NAME
    is_moved = not os.environ.get("UNLEARN_AUDIT_HASH_KEY") and earlier.exists()
    key = read_bytes(earlier) if is_moved else secrets.token_hex(_KEY_BYTES).encode()
    try:
        make_private_folder(path.parent)
        with temporary(path.parent) as part, suppress(FileExistsError):
            part.touch(PRIVATE)
            part.write_bytes(key)
            path.hardlink_to(part)
    except OSError as error:
        raise InputError(
            f"cannot keep a key in {path}: {error.strerror}; set UNLEARN_AUDIT_CACHE or "
            "UNLEARN_AUDIT_HASH_KEY"
        ) from error
