"""What a user's file may import, however indirectly, as far as its text shows."""

import ast
import glob
import os
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.machinery import PathFinder
from pathlib import Path

from audit.common.hashing import PACKAGES
from audit.user_code.libraries import is_own

_BY_NAME = {"import_module", "__import__", "run_module", "resolve_name"}
_BY_PATH = {"spec_from_file_location", "SourceFileLoader", "run_path", "exec"}


@dataclass
class Imports:
    names: set[str] = field(default_factory=set)
    """Of top-level modules."""
    relative: set[tuple[int, str]] = field(default_factory=set)
    """The number of dots, and the first name after them."""
    prefixes: set[str] = field(default_factory=set)
    """How the names that are computed begin. An empty one stands for any name."""
    texts: set[str] = field(default_factory=set)
    """The strings of a file that computes names or paths, since one may be the module's."""
    runs_files: bool = False


def sources(path: Path, others: Iterable[Path] = ()) -> dict[Path, Imports]:
    """The file, `others`, and what they import from beside it or from the user's other folders.

    A package counts whole. A computed name counts as every module beside the file that it could be.
    """
    found: dict[Path, Imports] = {}
    followed: set[str] = set(PACKAGES)
    waiting = [path, *others]
    while waiting:
        if (file := whole(waiting.pop())) in found:
            continue
        found[file] = imports = _imports(file.read_bytes())
        for name in (imports.names | _computed(imports, path.parent)) - followed:
            followed.add(name)
            waiting += [*_module(path.parent, name), *_elsewhere(name)]
        for dots, name in imports.relative:
            if dots <= len(file.parents):
                waiting += _module(file.parents[dots - 1], name)
        for text in imports.texts:
            scripts = (folder / text for folder in (file.parent, path.parent, Path.cwd()))
            waiting += filter(os.path.isfile, scripts) if text.endswith(".py") else ()
    return found


def whole(path: Path | str) -> Path:
    """Without `..`, but with links as they are named: the code asks for them by those names."""
    return Path(os.path.normpath(Path(path).absolute()))


def loaded_modules() -> dict[str, Path]:
    """All the user's own modules that this process has imported, with their files."""
    files = {
        name: getattr(module, "__dict__", {}).get("__file__") or ""
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] not in PACKAGES
    }
    paths = {name: whole(each) for name, each in files.items() if _is_source(each)}
    return {name: path for name, path in paths.items() if is_own(path)}


def _is_source(file: str) -> bool:
    return file.endswith(".py") and "site-packages" not in file


def _computed(imports: Imports, folder: Path) -> set[str]:
    names = {_top(text) for text in imports.texts} if imports.prefixes else set()
    for prefix in map(glob.escape, imports.prefixes):
        names |= {file.stem for file in folder.glob(f"{prefix}*.py")}
        names |= {file.parent.name for file in folder.glob(f"{prefix}*/*.py")}
    return set(filter(str.isidentifier, names))


def _module(folder: Path, name: str) -> list[Path]:
    return _own(folder.glob(f"{name}.py")) + _package(folder / name)


def _package(folder: Path) -> list[Path]:
    return _own(folder.rglob("*.py")) if folder.is_dir() and is_own(folder) else []


def _own(files: Iterable[Path]) -> list[Path]:
    return [file for file in files if file.suffix == ".py" and is_own(file) and file.is_file()]


def _elsewhere(name: str) -> Iterator[Path]:
    """An editable install may be on no path, and known only to a finder of its own."""
    specs = (finder.find_spec(name, None) for finder in sys.meta_path)
    if spec := PathFinder.find_spec(name) or next(filter(None, specs), None):
        for place in spec.submodule_search_locations or ():
            yield from _package(Path(place).absolute())
        yield from _own([Path(spec.origin or "").absolute()])


@lru_cache(maxsize=4096)
def _imports(source: bytes) -> Imports:
    """Anywhere in the file, inside functions too."""
    found = Imports()
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):  # Importing the file reports this in full.
        return found
    aliases = {node.asname: node.name for node in nodes if isinstance(node, ast.alias)}
    calls = {node.func: node for node in nodes if isinstance(node, ast.Call)}
    for node in nodes:
        match node:
            case ast.Import():
                found.names |= {_top(alias.name) for alias in node.names}
            case ast.ImportFrom(level=0, module=str(module)):
                found.names.add(_top(module))
            case ast.ImportFrom():
                names = [node.module] if node.module else [alias.name for alias in node.names]
                found.relative |= {(node.level, _top(name)) for name in names}
            case ast.Name(id=name) | ast.Attribute(attr=name):
                if aliases.get(name, name) in _BY_NAME:
                    _add_named(found, calls.get(node))
                elif aliases.get(name, name) in _BY_PATH:
                    found.runs_files = True
    if found.prefixes or found.runs_files:
        constants = (node.value for node in nodes if isinstance(node, ast.Constant))
        found.texts = {each for each in constants if isinstance(each, str)}
    return found


def _add_named(found: Imports, call: ast.Call | None) -> None:
    """Without a call, the importing function is passed on, and may be given any name."""
    given = [*call.args, *(each.value for each in call.keywords)] if call else []
    start, is_whole = _start(given[0] if given else None)
    if start.startswith(".") and len(given) > 1:
        if isinstance(given[1], ast.Name) and given[1].id in ("__package__", "__name__"):
            return
        start, is_whole = _start(given[1])
    if (is_whole or "." in start) and _top(start).isidentifier():
        found.names.add(_top(start))
    else:
        found.prefixes.add(start if start.isidentifier() else "")


def _start(text: ast.expr | None) -> tuple[str, bool]:
    """How a string is known to begin, and whether that is all of it."""
    match text:
        case ast.Constant(value=str(whole)):
            return whole, True
        case ast.JoinedStr(values=[first, *_]) | ast.BinOp(left=first, op=ast.Add()):
            return _start(first)[0], False
    return "", False


def _top(name: str) -> str:
    return re.split("[.:]", name)[0]
