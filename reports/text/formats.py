"""Numbers and names as every report prints them. Rounding never strengthens a claim."""

from collections.abc import Sequence
from datetime import UTC, datetime
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal

from reports.findings import Interval

ABSENT = "–"

# Enough digits for any float, whatever the caller has done to the thread's own context.
_EXACT = Context(prec=700)


def _decimal(value: float) -> Decimal:
    """The shortest decimal form, so that 0.29 rounds down to 0.29 and not to 0.28."""
    return Decimal(repr(float(value)))


def _rounded(value: Decimal, places: int, rounding: str) -> str:
    rounded = value.quantize(Decimal(f"1e{-places}"), rounding, _EXACT)
    return f"{rounded:z,f}".replace("-", "−")


def lower(value: float | None) -> str:
    """A lower bound, rounded down. Only a bound of exactly zero reads as zero."""
    if value is None:
        return ABSENT
    exact = _decimal(value)
    return _rounded(exact, max(2, -exact.adjusted()), ROUND_FLOOR) if value else "0"


def upper(value: float) -> str:
    """An upper bound, rounded up."""
    return _rounded(_decimal(value), 2, ROUND_CEILING) if value else "0"


def chance(value: float) -> str:
    """A p-value, rounded up."""
    return _rounded(_decimal(value), 3, ROUND_CEILING)


def estimate(value: float, places: int = 2) -> str:
    return _rounded(_decimal(value), places, ROUND_HALF_EVEN)


def percent(fraction: float, rounding: str = ROUND_HALF_EVEN) -> str:
    return _rounded(_decimal(fraction).scaleb(2, _EXACT), 1, rounding) + "%"


def upper_percent(fraction: float) -> str:
    return percent(fraction, ROUND_CEILING)


def interval(span: Interval, *, as_percent: bool = False, places: int = 2) -> str:
    """The estimate and its interval, whose ends are rounded outwards."""
    shift, places = (2, 1) if as_percent else (0, places)
    parts = (span.value, ROUND_HALF_EVEN), (span.low, ROUND_FLOOR), (span.high, ROUND_CEILING)
    value, low, high = (
        _rounded(_decimal(part).scaleb(shift, _EXACT), places, rounding) for part, rounding in parts
    )
    return f"{value} ({low} to {high})"


def setting(value: float) -> str:
    """A value that the user chose, unrounded."""
    return repr(float(value)).removesuffix(".0").replace("e-0", "e-")


def setting_percent(fraction: float) -> str:
    return f"{_decimal(fraction).scaleb(2, _EXACT).normalize(_EXACT):f}%"


def measurement(value: float) -> str:
    """Three significant digits, with no exponent; a whole number as it is."""
    if 0 < value < 0.001:
        return "< 0.001"
    return estimate(value, significant_places(value) if value % 1 else 0)


def significant_places(value: float) -> int:
    """The decimal places that show three significant digits."""
    return max(0, 2 - _decimal(value).adjusted()) if value else 0


def significant(value: float) -> str:
    return estimate(value, significant_places(value))


def gigabytes(count: int) -> str:
    return f"{max(count / 1e9, 0.1):,.1f} GB"


def counted(count: int, singular: str, plural: str = "") -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def moment(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def quoted(name: str) -> str:
    return f"“{name}”"


def listed(items: Sequence[str], conjunction: str = "and") -> str:
    *rest, last = items
    return f"{', '.join(rest)} {conjunction} {last}" if rest else last


def code_point(character: str) -> str:
    return f"[U+{ord(character):04X}]"


def escaped(text: str) -> str:
    """Spell out each character that cannot be shown, so that none vanishes or acts as a command."""
    return "".join(c if c.isprintable() else code_point(c) for c in text)
