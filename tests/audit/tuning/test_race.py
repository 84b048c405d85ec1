"""The choice among trials, on made-up results."""

from types import SimpleNamespace

import pytest

from audit.planning.searches import Search
from audit.tuning import race
from audit.tuning.bench import Result
from reports.findings import Interval, Trial
from unlearners.methods.base.search_space import Range


def raced(monkeypatch, respond):
    """`respond(x, request)` gives the outcome and the memory. x is also the cost; as given, 0."""

    def tried(search, values, steps):
        yield []
        x = values.get("x", 0)
        outcome, memory = max((respond(x, n) for n in steps if steps[n]), key=lambda each: each[1])
        figures = {"cost": x, "separation": memory, "utility_loss": 0}
        trial = Trial(settings=values, outcome=outcome, runs=sum(steps.values()), **figures)
        return Result(trial, memory, Interval(value=memory, low=memory, high=memory), memory)

    stand_ins = SimpleNamespace(setup=SimpleNamespace(seed=0), decoys=1)
    bench = SimpleNamespace(tried=tried, ordinary=(0, 1), stand_ins=stand_ins, plan=None)
    monkeypatch.setattr(race, "request_sha256", lambda plan: "")
    design = race._tuning(bench, Search(None, {"x": Range(low=0.0, high=1.0)}, 24), True)
    with pytest.raises(StopIteration) as finished:  # noqa: PT012
        while True:
            next(design)
    return finished.value.value


def test_the_cheapest_clean_trial_wins_and_hopeless_ones_stop(monkeypatch):
    found = raced(monkeypatch, lambda x, _: ("clean", 0.1) if x > 0.4 else ("remembers", 1 - x))
    clean = [each for each in found.trials if each.outcome == "clean"]
    assert found.best.cost == min(each.cost for each in clean) < 0.5
    assert max(each.runs for each in found.trials if each not in clean) == 2 < found.best.runs


def test_settings_that_blow_up_on_another_request_lose_to_the_given_ones(monkeypatch):
    assert raced(monkeypatch, lambda x, _: ("remembers", 1 - x / 2)).best.cost > 0.8
    found = raced(monkeypatch, lambda x, n: ("remembers", 3 if n == 5 and x > 0.3 else 1 - x / 2))
    assert found.best.settings == {}
