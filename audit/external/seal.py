"""The seal: the coins and the criteria, fixed before the training run and bound to one hash."""

from datetime import datetime
from hashlib import sha256
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from audit.common.errors import InputError
from audit.common.files import read_text, sha256_of
from reports.findings import Criteria, Part

SEAL, FINGERPRINT = "seal.json", "seal.sha256"


class Seal(Part):
    format_version: Literal[1] = 1
    created: datetime
    criteria: Criteria
    id_column: str
    trained_on: dict[str, bool]
    """The coin of each decoy, by id."""
    files: dict[str, str]
    """The SHA-256 of the tables of decoys that were written with it."""


def sealed(seal: Seal) -> dict[str, bytes]:
    """Its files by name. `sha256sum --check` reads the second."""
    content = seal.model_dump_json(indent=1).encode()
    return {SEAL: content, FINGERPRINT: f"{sha256(content).hexdigest()}  {SEAL}\n".encode()}


def opened(folder: Path, recorded: str | None) -> tuple[Seal, str]:
    """The seal and its SHA-256, which must also be `recorded` where that is given."""
    found = sha256_of(folder / SEAL)
    expected = {FINGERPRINT: read_text(folder / FINGERPRINT)[:64], "--seal": recorded}
    for source, fingerprint in expected.items():
        if fingerprint is not None and fingerprint.strip().lower() != found:
            raise _broken(
                f"{folder / SEAL} has the SHA-256 {found}, and {source} says {fingerprint}"
            )
    try:
        seal = Seal.model_validate_json(read_text(folder / SEAL))
    except ValidationError as error:
        raise _broken(f"{folder / SEAL} is not a seal of this format") from error
    for name, fingerprint in seal.files.items():
        if sha256_of(folder / Path(name).name) != fingerprint:
            raise _broken(f"{folder / name} has changed since the decoys were planted")
    return seal, found


def _broken(fault: str) -> InputError:
    return InputError(f"the seal is broken: {fault}; restore the folder as it was first written")
