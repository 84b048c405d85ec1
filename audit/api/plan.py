"""What an audit will cost and can show, from a timed pilot on a few rows."""

from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import gettempdir
from typing import Literal

import numpy as np

from audit.bounds.betting import ceiling, runs_needed
from audit.common.seeds import stream
from audit.data.split import RequestNotes
from audit.engine.experiment import Experiment
from audit.engine.findings import baseline, request_summary
from audit.engine.loop import is_deterministic, jobs_for
from audit.engine.session import Source, open_plan, open_runner
from audit.execution.progress import bars
from audit.execution.scheduler import Store, running, worker_count
from audit.jobs.context import PILOT_RUNS, Setup
from audit.planning.plan import Plan
from audit.storage.cache import Cache
from audit.storage.files import temporary
from audit.verdicts.method import Case
from reports.findings import Criteria, RequestSummary

PILOT_ROWS = 512
CHEAP_SECONDS = 60
"""Up to this, a retraining counts as cheap, and the trace is looked for without being asked."""


@dataclass(frozen=True)
class Forecast:
    criteria: Criteria
    request: RequestSummary
    notes: RequestNotes
    train_rows: int
    retraining_seconds: float
    """Of one worker for one model. Like all times here, it is taken to grow as the rows do."""
    method_seconds: dict[str, float]
    """The most that each method adds to the audit, on these workers; the control's is shared."""
    workers: int
    epsilon_ceiling: float
    trace: Literal["clear", "faint", "not measured"]
    """Whether the models before unlearning exceeded the tolerance in `trace_runs` runs."""
    trace_runs: int


def plan(settings: Source, *, trace: bool = False, workers: int | None = None) -> Forecast:
    """Check everything, and time a pilot. With `trace`, look for the trace whatever that costs."""
    chosen = open_plan(settings)
    criteria, count = chosen.criteria, worker_count(chosen.setup, workers)
    per_run, retraining = _pilot(chosen)
    runs = min(
        criteria.runs, 2 * runs_needed(criteria.epsilon, criteria.delta, criteria.confidence)
    )
    looks = trace or runs * per_run["none"] / count <= CHEAP_SECONDS
    return Forecast(
        criteria=criteria,
        request=request_summary(chosen),
        notes=chosen.notes,
        train_rows=len(chosen.setup.train),
        retraining_seconds=retraining,
        method_seconds={name: each * criteria.runs / count for name, each in per_run.items()},
        workers=count,
        epsilon_ceiling=ceiling(criteria.runs, criteria.delta, criteria.confidence),
        trace=_trace(chosen, runs, workers) if looks else "not measured",
        trace_runs=runs,
    )


def _pilot(chosen: Plan) -> tuple[dict[str, float], float]:
    """Seconds for each run of each method, its rivals included, and for one retraining."""
    small, experiments = _shrunk(chosen.setup), Experiment.all_of(chosen, runs=1)
    growth = len(chosen.setup.train) / len(small.train)
    with temporary(Path(gettempdir())) as folder, bars(shown=False) as silent:
        store = Store(small, Cache(folder))
        with running(store, 1, silent) as runner:
            runner.ensure(
                job for each in experiments for job in each.jobs("unlearned", small.block)
            )
        training = baseline(experiments[0], store, "original").cost.seconds
        per_run = {each.spec.name: _seconds(each, store, training) for each in experiments}
    return {name: seconds * growth for name, seconds in per_run.items()}, training * growth


def _seconds(experiment: Experiment, store: Store, training: float) -> float:
    cost, method = experiment.cost(store), experiment.spec.method
    if experiment.spec.is_control:
        return 2 * training
    if not method.reads_model:
        return cost.seconds
    # It also runs on retrained models: with the real request, and perhaps with an empty one.
    sides, source = 2 + (experiment.reference == "empty_request"), 0.0
    if not store.setup.learner.is_network:
        source = training  # Estimators are not stored, so each side trains its own.
    return sides * (cost.seconds + source) + 2 * (cost.training_seconds or 0)


def _shrunk(setup: Setup) -> Setup:
    split, rng = setup.split, stream(setup.seed, "pilot")
    kept = rng.permutation(len(split.train)) < PILOT_ROWS
    kept[np.flatnonzero(split.forgotten)[:2]] = True
    rows = {name: getattr(split, name)[kept] for name in ("train", "forgotten", "clients")}
    test = rng.permutation(split.test)[: max(50, len(split.test) * PILOT_ROWS // len(kept))]
    return replace(
        setup,
        split=replace(split, **rows, test=test),
    )


def _trace(chosen: Plan, runs: int, workers: int | None) -> Literal["clear", "faint"]:
    """By the audit's own first runs, which it will find in the cache."""
    control = Experiment.all_of(chosen, runs)[0]
    with open_runner(chosen, workers, progress=False) as runner:
        if is_deterministic(control, runner):
            control = replace(control, runs=PILOT_RUNS)
            found = control.match(runner.store, control.group(runner.store, "original").outputs)
            return "clear" if found.to_retrained > found.tolerance else "faint"
        runner.ensure(jobs_for([control], runner))
        case = Case(control.evidence(runner.store), chosen.criteria)
    return "clear" if case.exceeds_tolerance else "faint"
