"""The files of the system and of installed libraries, which a confined training may read."""

import site
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from pathlib import Path

from audit.common.hashing import PACKAGES

OUR_ROOT = Path(__file__).resolve().parents[2]

_SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/bin", "/sbin", "/usr/bin"),
    *("/etc/ld.so.cache", "/etc/localtime", "/etc/passwd", "/etc/os-release", "/etc/mime.types"),
    *("/etc/ssl/certs", "/etc/ssl/openssl.cnf", "/usr/share/zoneinfo", "/usr/share/fonts"),
    *("/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/proc/sys", "/proc/driver", "/proc/devices"),
    *("/proc/self", "/sys/devices", "/sys/bus", "/sys/module", "/sys/fs/cgroup", "/sys/kernel/mm"),
    *("/dev/urandom", "/dev/random", "/dev/zero"),
)
_CODE = ".py", ".so"


def installed(private: Sequence[Path]) -> list[Path]:
    """Without the folders of the `private` files, should they lie inside, but for their code."""
    folders = {path if path.is_dir() else path.parent for path in map(Path.resolve, private)}
    hidden = {*folders, *map(Path.resolve, private)}
    roots = {path if path == Path("/proc/self") else path.resolve() for path in _roots()}
    return [each for root in sorted(roots) for each in _around(root, hidden - roots)]


def devices() -> list[Path]:
    return [Path("/dev/null"), *Path("/dev").glob("nvidia*")]


def _roots() -> Iterator[Path]:
    yield from map(Path, (*_SYSTEM, *site.getsitepackages(), site.getusersitepackages()))
    yield from (Path(sysconfig.get_path(name)) for name in ("stdlib", "platstdlib"))
    yield from (Path(prefix, "lib") for prefix in (sys.prefix, sys.base_prefix))
    yield from (Path(sys.executable), Path(sys.prefix, "pyvenv.cfg"))
    yield from (OUR_ROOT / package for package in PACKAGES)
    for folder in map(Path, filter(None, sys.path)):  # As `pip install --target` leaves them.
        if folder.name in ("site-packages", "dist-packages"):
            yield folder
            continue
        for record in folder.glob("*.dist-info/RECORD"):
            names = {line.partition("/")[0].partition(",")[0] for line in record.open()}
            yield from (folder / name for name in names - {"..", ""})


def _around(path: Path, hidden: set[Path]) -> Iterator[Path]:
    """Landlock can only grant, so a folder with something hidden in it is granted in pieces."""
    if path in hidden:
        inside = (each for each in path.rglob("*") if each.suffix in _CODE)
        yield from (each for each in inside if each.is_file() and not each.is_symlink())
    elif any(each.is_relative_to(path) for each in hidden):
        for child in path.iterdir():
            yield from () if child.is_symlink() else _around(child, hidden)
    else:
        yield path
