import pytest
from rich.console import Console

from reports.terminal import summary
from tests.reports import builder


def printed(findings):
    console = Console(width=80, color_system=None)
    with console.capture() as capture:
        console.print(summary(findings))
    return capture.get()


def test_a_row_holds_the_verdict_and_its_figures():
    text = printed(builder.demo())
    rows = [line.split() for line in text.splitlines()]
    assert ["pruning", "failed", "3.60", "3.74", "–", "0.0%", "88.1%"] in rows
    assert ["pruning", "0.30"] in [row[:2] for row in rows]
    assert "A proof gives ε = 0" in text


@pytest.mark.parametrize("build", [builder.demo, builder.crowded, builder.bare])
def test_nothing_is_cut_at_80_columns(build):
    findings = build()
    text = printed(findings)
    assert "…" not in text
    assert all(method.verdict in text for method in findings.methods)


def test_names_are_neither_markup_nor_control_codes():
    text = printed(builder.findings(builder.method("[/b]:cat:"), builder.method("\x1b[2J")))
    assert "[/b]:cat:" in text
    assert "[U+001B][2J" in text
    assert "\x1b" not in text


def test_a_void_bound_and_a_rank_without_a_rival_are_dashes():
    rows = [line.split() for line in printed(builder.pinned()).splitlines()]
    assert ["pinned", "inconclusive", "–", "–", "–", "0.0%", "88.1%"] in rows
    assert [row[-1] for row in rows if row[:2] in (["alone*", "0.30"], ["pinned", "–"])] == [
        "–"
    ] * 2
