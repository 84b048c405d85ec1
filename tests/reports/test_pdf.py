import io
import re
import shutil
import subprocess
import sys
from functools import cache
from hashlib import sha256

import matplotlib
import pytest
from pypdf import PdfReader

from reports.pdf import render_pdf
from reports.typesetting import fonts
from reports.typesetting.document import Document, Facts, Name
from reports.typesetting.typesetter import typeset
from tests.reports import builder
from tests.reports.builder import method

ATTACHMENTS = {"findings.json": b'{"format_version": 1}', "evidence.bin": bytes(range(256))}
MARKUP = '#panic("x") $\\frac{$ <b>&amp; @ref *a* {0}'


def mixed():
    """Every verdict, at the largest budget, for an attacker who holds the weights."""
    attacks = [builder.attack("norms", "weights", 0, 4096)]
    findings = builder.findings(
        method("tuned", "passed", runs=4096, attacks=attacks),
        method("noisy", "proven", runs=4096, epsilon_proven=0.901),
        method("shaky", "inconclusive", runs=4096, diverged_runs=3, distance=None),
        method("hasty", runs=12, lower=1.409, stopped_early=True),
        runs=4096,
    )
    criteria = findings.criteria.model_copy(update={"threat_model": "weights", "delta": 0})
    return findings.model_copy(update={"criteria": criteria})


def awkward():
    attacks = [builder.attack(MARKUP, "distribution", 2, 64)]
    return builder.findings(
        method("$x^$ #panic()", description=MARKUP, settings={MARKUP: [None]}, attacks=attacks),
        method("忘\u202e\x00🙂"),
        method("w" * 300),
        method("विस्मरण ǖǻ ลืม"),
    )


CASES = [builder.demo, builder.crowded, builder.bare, builder.pinned, mixed, awkward]


@cache
def rendered(build):
    return render_pdf(build(), ATTACHMENTS)


def squeezed(text):
    """Lines end wherever the layout likes, so compare without white space."""
    return "".join(text.split())


@cache
def pages(build):
    return [squeezed(page.extract_text()) for page in PdfReader(io.BytesIO(rendered(build))).pages]


def says(build, words, page=None):
    return squeezed(words) in ("".join(pages(build)) if page is None else pages(build)[page])


@pytest.mark.parametrize("build", CASES)
def test_page_one_stands_alone(build):
    for words in "What was asked", "is the control", "Next step", "What it does not cover":
        assert says(build, words, page=0)
    assert all(m.verdict.upper() in pages(build)[0] for m in build().methods)


@pytest.mark.parametrize("build", CASES)
def test_every_reason_is_printed_and_no_legal_claim(build):
    assert all(says(build, r.text) for m in build().methods for r in m.reasons)
    assert not re.search("compliant|erased", "".join(pages(build)), re.IGNORECASE)


@pytest.mark.parametrize("build", CASES)
def test_page_numbers_and_contents_are_right(build):
    texts = pages(build)
    assert all(f"Page{n}of{len(texts)}" in text for n, text in enumerate(texts, start=1))
    number = int(re.search(r"6Glossary\.+(\d+)", "".join(texts))[1][: len(str(len(texts)))])
    assert "6GlossaryFailed" in texts[number - 1]


def test_the_demo_explains_itself():
    for words in [
        "73.2% of the time",
        "“pruning” and “fisher” scored 0.0%, against retraining’s 0.0%, and still failed",
        "For “pruning”, the evidence is that the model remembers the data",
        "For “fisher”, no memory of the data was detected",
        "“pruning” comes first",
        "retraining itself scores 0.213",
        "an estimate, not a bound",
        "pruning (failed) 97.0% 16 3.2× 2.8×",
        "Round (1: pruned)",
        "gave to one model’s channels",
        "Membership inference Tested",
        "Reconstruction Not tested",
        builder.demo().provenance.outputs_sha256,
    ]:
        assert says(builder.demo, words), words


def test_nothing_is_claimed_that_the_findings_lack():
    assert says(builder.bare, "No unlearning method was tested")
    assert says(builder.bare, "Membership inference Not tested")
    assert says(awkward, "Membership inference Tested for 4 of 5")
    for words in (
        "still failed",
        "remembers",
        "comes first",
        "Gaussian",
        "Traffic",
        "Speed-up",
        "[U+",
    ):
        assert not says(builder.bare, words)


def test_runs_that_are_not_independent_show_no_figure_of_the_attacks():
    assert says(builder.pinned, "no valid bound", page=0)
    assert says(builder.pinned, "pinned INCONCLUSIVE 64 – – – – –")
    assert not says(builder.pinned, "Attack on “pinned”")


def test_bounds_are_rounded_towards_the_weaker_claim():
    assert says(mixed, "hasty (stopped early) FAILED 12 1.40")
    assert says(mixed, "proven ε ≤ 0.91", page=0)


def test_page_one_names_the_threat_model():
    assert says(mixed, "holds a model’s weights", page=0)
    assert says(builder.demo, "but not its weights", page=0)


def test_text_stays_text_and_no_character_vanishes():
    for words in MARKUP, "$x^$ #panic()", "忘[U+202E][U+0000][U+1F642]", "w" * 300:
        assert says(awkward, words)
    assert says(awkward, "printed as its code point")
    assert says(builder.crowded, "забывание")


def test_every_character_can_be_typeset():
    characters = [
        c
        for c in map(chr, [*range(0x3400), *range(0x3400, 0x20000, 16)])
        if fonts.typesettable(c) == c
    ]
    rows = [characters[start : start + 40] for start in range(0, len(characters), 40)]
    facts = Facts([("".join(row), Name("a".join(row), " ".join(row))) for row in rows])
    created = builder.bare().provenance.created
    pdf = typeset(Document("Letters", "All", "1", created, "", [facts]), {})
    assert "Ж" in "".join(page.extract_text() for page in PdfReader(io.BytesIO(pdf)).pages)


@pytest.mark.parametrize(
    "name", ["王小明", "髙橋はなこ", "김민준", "ศรีสุวรรณ", "लक्ष्मी", "রবীন্দ্রনাথ", "வள்ளுவர்"]
)
def test_asian_names_are_printed_as_given(name):
    assert fonts.typesettable(name) == name


def test_a_letter_whose_mark_is_in_another_font_is_spelled_out():
    assert fonts.typesettable("aЖ\u0e31") == "a[U+0416][U+0E31]"


def test_attachments_come_back_unchanged():
    stored = PdfReader(io.BytesIO(rendered(builder.demo))).attachments
    assert {name: versions[0] for name, versions in stored.items()} == ATTACHMENTS
    assert says(builder.demo, sha256(ATTACHMENTS["evidence.bin"]).hexdigest())


def test_figures_are_vectors():
    assert not any(page.images for page in PdfReader(io.BytesIO(rendered(builder.demo))).pages)


def test_the_same_findings_give_the_same_file_whatever_the_plot_settings():
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        again = render_pdf(builder.bare(), ATTACHMENTS)
    assert again == rendered(builder.bare)


@pytest.mark.skipif(not shutil.which("verapdf"), reason="veraPDF is not installed")
@pytest.mark.parametrize("standard", ["3a", "ua1"])
def test_conformance(standard, tmp_path):
    for build in builder.demo, awkward:
        (tmp_path / f"{build.__name__}.pdf").write_bytes(rendered(build))
    command = ["verapdf", "--format", "text", "--flavour", standard, *tmp_path.iterdir()]
    outcome = subprocess.run(command, capture_output=True, text=True, check=False)
    assert outcome.stdout.count("PASS ") == 2, outcome.stdout


def test_findings_and_the_terminal_need_no_typesetter():
    code = "import sys, reports.terminal; print({'matplotlib', 'typst'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
