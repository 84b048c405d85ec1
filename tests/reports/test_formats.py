import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reports.findings import Interval
from reports.text import formats


def number(text):
    return float(text.replace(",", "").replace("−", "-"))


@settings(derandomize=True, deadline=None)
@given(st.floats(min_value=0, allow_infinity=False))
def test_rounding_never_strengthens_a_bound(value):
    low, high = number(formats.lower(value)), number(formats.upper(value))
    assert low <= value <= high
    assert high - low <= 0.011
    assert (formats.lower(value) == "0") == (value == 0)


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (formats.lower(3.609), "3.60"),
        (formats.lower(0.29), "0.29"),
        (formats.lower(0.0049), "0.004"),
        (formats.upper(0.901), "0.91"),
        (formats.upper(0.07), "0.07"),
        (formats.estimate(-0.001), "0.00"),
        (formats.setting(1e-5), "1e-5"),
        (formats.setting(0.123456789), "0.123456789"),
        (formats.setting_percent(0.9995), "99.95%"),
        (formats.setting_percent(0.9), "90%"),
        (formats.measurement(0.0012345), "0.00123"),
        (formats.measurement(4e-6), "< 0.001"),
        (formats.measurement(16), "16"),
        (formats.measurement(12345.6), "12,346"),
    ],
)
def test_numbers(shown, expected):
    assert shown == expected


def test_an_interval_is_rounded_outwards():
    span = Interval(value=0.1234, low=-0.0011, high=0.2011)
    assert formats.interval(span) == "0.12 (−0.01 to 0.21)"
    assert formats.interval(span, as_percent=True) == "12.3 (−0.2 to 20.2)"
