"""The fonts of a report. They come from installed packages, never from the system."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from importlib.metadata import distribution
from itertools import pairwise
from pathlib import Path

import matplotlib
from matplotlib.ft2font import FT2Font

from reports.text.formats import code_point, escaped

_NOTO_PACKAGES = "justmytype-intl-sea", "justmytype-intl-south-asia", "noto-cjk-sans-jp-regular"
PACKAGES = "font-source-sans-pro", "matplotlib", *_NOTO_PACKAGES

_RIGHT_TO_LEFT_NAME = re.compile("([\u0590-\u08ff\ufb1d-\ufefc][^”]*)”")
_SHAPED = re.compile("[\u0900-\u109f\u1100-\u11ff\u1780-\u17ff]")
"""Indic and Southeast Asian scripts, and the parts of Korean syllables."""


def _fonts_in(package: str) -> list[Path]:
    found = (Path(str(file.locate())) for file in distribution(package).files or ())
    return sorted(path for path in found if path.suffix in (".otf", ".ttf"))


_TEXT = {path.name: path for path in _fonts_in("font-source-sans-pro")}
_DEJAVU = Path(matplotlib.get_data_path(), "fonts", "ttf")
_NOTO = [path for package in _NOTO_PACKAGES for path in _fonts_in(package)]

FOLDERS = sorted({_DEJAVU, *(path.parent for path in (*_TEXT.values(), *_NOTO))})

FACES = [
    [_TEXT["SourceSansPro-Regular.ttf"], _TEXT["SourceSansPro-Bold.ttf"]],
    [_DEJAVU / "DejaVuSans.ttf", _DEJAVU / "DejaVuSans-Bold.ttf"],
    *([path] for path in _NOTO),
]
"""The files of each family. A later family supplies the scripts that the earlier ones lack."""

FAMILIES = [FT2Font(str(regular)).family_name for regular, *_ in FACES]


@cache
def _alphabets() -> list[set[str]]:
    """What each family has in every weight."""
    maps = ([set(FT2Font(str(path)).get_charmap()) for path in family] for family in FACES)
    return [set(filter(str.isprintable, map(chr, set.intersection(*each)))) for each in maps]


def typesettable(text: str) -> str:
    """The text with each character that the fonts lack spelled out by its code point."""
    shown = escaped(text) if text.isascii() else "".join(map(_shown, _letters(text)))
    # Without a left-to-right mark, such a name would swap places with the figure after it.
    return _RIGHT_TO_LEFT_NAME.sub("\\1\u200e”", shown)


def drawable(text: str) -> str:
    """Likewise for a figure, where PDF/A takes only letters that are one glyph each."""
    letters = _letters(unicodedata.normalize("NFC", text))
    return typesettable("".join(_spelled(each) if _is_shaped(each) else each for each in letters))


def _is_shaped(letter: str) -> bool:
    """The first font builds an accented letter that it lacks from its parts."""
    first, base = _alphabets()[0], unicodedata.normalize("NFD", letter)[0]
    is_built = base in first and letter not in first
    return is_built or len(letter) > 1 or bool(_SHAPED.match(letter))


def _spelled(letter: str) -> str:
    return "".join(map(code_point, letter))


def _letters(text: str) -> Iterator[str]:
    """Each character with the marks that follow it."""
    starts = [i for i, c in enumerate(text) if not i or not unicodedata.category(c).startswith("M")]
    return (text[start:stop] for start, stop in pairwise([*starts, len(text)]))


def _shown(letter: str) -> str:
    """A letter and its marks must come from one font, so only a fallback's coverage counts."""
    is_covered = any(alphabet.issuperset(letter) for alphabet in _alphabets()[1:])
    return letter if is_covered else _spelled(letter)
