"""The ids of the data, looked up as they are written and by what a person may have meant."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property

from audit.config.settings import DataSettings
from audit.data.ids import canonical_id

_SPREADSHEET_DIGITS = 15
_WORD = re.compile(r"""[^\s,;|/"'<>()\[\]=:]+""")
_RUN = re.compile(r"\d+|[^\W\d_]+")


class People:
    """The searches give places in `names`."""

    def __init__(self, names: list[str], settings: DataSettings) -> None:
        self.names, self.settings = names, settings
        self.exact = settings.similar_ids == "different_people"
        self._indices: dict[Callable[[str], str], _Index] = {}

    def named(self, name: str) -> list[int]:
        """Those with the same canonical form."""
        return self._under(_as_written if self.exact else canonical_id, name)

    def similar(self, name: str) -> list[int]:
        """Those that differ at most in punctuation, accents and zeros too: `K-07` and `k7`."""
        return sorted({*self.named(name), *self._under(loose_id, name)})

    def near(self, text: str) -> list[int]:
        """Those that the text may stand for, or holds among other words."""
        words = [word.strip(".!?") for word in _WORD.findall(text)]
        words.append(re.sub(r"(\.[A-Za-z]{3,4}|,00?)$", "", text))  # A file's ending, or 1003,0.
        if (pattern := self.settings.id_pattern) and (match := pattern.search(text)):
            words.append(match[match.lastindex or 0])
        found = [*self.similar(text), *self._under(_bare, text), *self._under(_ascii, text)]
        found += [place for word in words for place in self.similar(word)]
        if self._look_zeroed:
            found += self._under(_zeroed, text)
        return list(dict.fromkeys(found))

    def could_be_in(self, text: str) -> bool:
        """Whether one of its words has letters and digits where an id has them."""
        return any(self._under(_shape, word.strip(".!?")) for word in _WORD.findall(text))

    def spelt(self, places: Iterable[int]) -> list[str]:
        return [self.names[place] for place in places]

    @cached_property
    def are_words(self) -> bool:
        """Whether a heading could be one of these ids, as where they are names."""
        return sum(not re.search(r"[\d@]", name) for name in self.names) > len(self.names) / 10

    @cached_property
    def _look_zeroed(self) -> bool:
        long = [name for name in self.names if len(name) > _SPREADSHEET_DIGITS and name.isdigit()]
        return bool(long) and all(map(is_zeroed, long))

    def _under(self, form: Callable[[str], str], name: str) -> list[int]:
        if form not in self._indices:
            self._indices[form] = _Index(list(map(form, self.names)))
        return self._indices[form].places(key) if (key := form(name)) else []


class _Index:
    """A list for each of a million ids would keep the garbage collector busy for seconds."""

    def __init__(self, keys: list[str]) -> None:
        self._last = dict(zip(keys, range(len(keys)), strict=True))
        self._earlier = defaultdict[str, list[int]](list)
        for place, key in enumerate(keys if len(self._last) < len(keys) else ()):
            if self._last[key] != place:
                self._earlier[key].append(place)

    def places(self, key: str) -> list[int]:
        return [*self._earlier.get(key, ()), self._last[key]] if key in self._last else []


def is_zeroed(name: str) -> bool:
    """Whether it is a number with only zeros past the digits that a spreadsheet keeps."""
    digits = canonical_id(name)
    return len(digits) > _SPREADSHEET_DIGITS and digits.isdigit() and digits == _zeroed(digits)


def _zeroed(name: str) -> str:
    digits = canonical_id(name)
    return digits[:_SPREADSHEET_DIGITS].ljust(len(digits), "0")


def _as_written(name: str) -> str:
    return canonical_id(name, exact=True)


def _plain_runs(name: str) -> list[str]:
    name = canonical_id(name)
    if not name.isascii():
        name = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", name))
    return _RUN.findall(name)


def loose_id(name: str) -> str:
    """Equal for similar ids. A ledger stores hashes of it, so it must not change.

    Numbers stay apart, since `1-23` is not `12-3`.
    """
    if name.isascii() and name.isdigit():
        return f" {name.lstrip('0')} "
    return "".join(f" {run.lstrip('0')} " if run.isdigit() else run for run in _plain_runs(name))


def _bare(name: str) -> str:
    return "".join(_plain_runs(name)).lstrip("0")


def _shape(name: str) -> str:
    if "@" in name:
        return "@"
    shape = re.sub(r"\d", "9", re.sub(r"[^\W\d]", "a", name))
    return shape if "9" in shape else ""


def _ascii(name: str) -> str:
    """What is left of an id that was read in the wrong encoding."""
    return name.encode("ascii", "ignore").decode().lower().strip()
