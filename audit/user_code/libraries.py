"""Telling installed libraries, which are known by their versions, from a user's own code."""

import csv
import site
import sysconfig
from collections.abc import Iterable
from functools import cache
from importlib.metadata import distribution, packages_distributions
from pathlib import Path

from audit.common.hashing import PACKAGES, digest

_NOT_OWN = [
    Path(folder).resolve()
    for folder in (
        sysconfig.get_path("stdlib"),
        *site.getsitepackages(),
        site.getusersitepackages(),
        *(str(Path(__file__).parents[2] / package) for package in PACKAGES),
    )
]


@cache
def is_own(path: Path) -> bool:
    """Whether no installer put it there, however Python reaches it. Editable code is the user's."""
    if {"site-packages", "dist-packages"}.intersection(path.parts):
        return False
    path = path.resolve()
    return not any(map(path.is_relative_to, _NOT_OWN)) and not any(
        path.relative_to(folder).parts[0] in _installed_in(folder) for folder in path.parents
    )


def versions(names: Iterable[str]) -> dict[str, str]:
    """Of the distributions that provide these top-level modules."""
    return {each: _version(each) for name in names for each in _distributions().get(name, ())}


def _version(name: str) -> str:
    """What was installed from a folder or a repository changes without a new version."""
    found = distribution(name)
    if not found.read_text("direct_url.json"):
        return found.version
    hashes = (each.hash for each in found.files or () if each.suffix == ".py")
    return digest(found.version, sorted(each.value for each in hashes if each))


@cache
def _installed_in(folder: Path) -> set[str]:
    records = (path.read_text("utf-8").splitlines() for path in folder.glob("*.dist-info/RECORD"))
    return {row[0].partition("/")[0] for record in records for row in csv.reader(record) if row}


@cache
def _distributions() -> dict[str, list[str]]:
    return dict(packages_distributions())
