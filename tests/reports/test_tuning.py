import io
import tomllib

import pytest
from pypdf import PdfReader

from reports import findings as schema
from reports.exports import tuned_toml
from reports.pdf import render_pdf
from reports.text import tuning
from tests.reports.builder import around, findings, method


def trial(cost, memory, outcome="remembers", **settings):
    return schema.Trial(
        settings=settings, outcome=outcome, runs=8, cost=cost, memory_distance=memory
    )


def tuned(name, verdict, seconds, training=None, **settings):
    """Retraining takes 1.32 seconds."""
    trials = [trial(0.3, 0.6), trial(0.1, 0.8), trial(0.4, 0.7), trial(0.05, 0, "inaccurate")]
    found = schema.Tuning(
        request_sha256="0" * 64,
        budget=5,
        trials=[*trials, trial(0.33, 0.02, "clean", **settings)],
        chosen=4,
        decoys=schema.DecoyTrial(
            rows=30, runs=16, outcome="remembers", memory_distance=around(0.3)
        ),
    )
    times = {"seconds": seconds, "seconds_range": (seconds, seconds), "training_seconds": training}
    cost = schema.Cost(**times, rounds=None, megabytes=None)
    return method(name, verdict, cost=cost, tuning=found)


def test_the_front_has_the_accurate_trials_that_no_cheaper_one_beats():
    assert [each.cost for each in tuning.front(tuned("a", "passed", 1).tuning)] == [0.1, 0.3, 0.33]


@pytest.mark.parametrize(
    ("methods", "name"),
    [
        ([("a", "failed", 0.1), ("b", "inconclusive", 0.1), ("c", "passed", 0.5)], "c"),
        ([("a", "passed", 0.4), ("b", "proven", 0.5)], "b"),
        ([("a", "passed", 0.2), ("b", "proven", 0.5)], "a"),
        ([("a", "passed", 1.2)], None),
        ([("a", "proven", 0.01, 2.0)], None),
    ],
)
def test_which_method_is_recommended(methods, name):
    found = findings(*(tuned(*each) for each in methods))
    assert getattr(tuning.recommended(found), "name", None) == name
    assert tuning.recommendation(found).startswith("Retrain.") == (name is None)


def test_page_one_recommends_beside_the_hard_case():
    pdf = render_pdf(findings(tuned("finetune", "passed", 0.44, learning_rate=0.6)), {})
    pages = ["".join(page.extract_text().split()) for page in PdfReader(io.BytesIO(pdf)).pages]
    for words in "For this request alone, “finetune”", "at 33% of", "memory showed: 0.30":
        assert "".join(words.split()) in pages[0]
    assert "learning_rate=0.6" in "".join(pages)


def test_names_and_values_stay_text_in_toml():
    name, settings = 'my.py:f"]\n[x', {"rate": 2.62e-7, "a b": 'x"\n', "on": True}
    stored = tuned_toml(findings(tuned(name, "failed", 1, **settings)))
    assert tomllib.loads(stored.decode())["methods"] == {name: settings}
    assert not tuned_toml(findings(method("plain")))
