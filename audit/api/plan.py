"""What an audit will cost and can show, from a timed pilot on a few rows."""

from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import gettempdir
from typing import Literal

import numpy as np

from audit.bounds.betting import ceiling, runs_needed
from audit.common.seeds import stream
from audit.config.audit_file import Source
from audit.data.split import RequestNotes
from audit.designs.design import follow
from audit.designs.experiment import Experiment
from audit.engine.comparison import decide
from audit.engine.findings import baseline, request_summary
from audit.engine.session import open_plan, open_runner
from audit.execution.progress import bars
from audit.execution.scheduler import Store, running, worker_count
from audit.jobs.context import Setup
from audit.planning.plan import Plan
from audit.planning.resources import Resources, checked_resources
from audit.storage.cache import Cache
from audit.storage.files import temporary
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
    resources: Resources
    epsilon_ceiling: float
    trace: Literal["clear", "faint", "not measured"]
    """Whether the models before unlearning exceeded the tolerance in `trace_runs` runs."""
    trace_runs: int


def plan(settings: Source, *, trace: bool = False, workers: int | None = None) -> Forecast:
    """Check everything, and time a pilot.

    Args:
        settings, workers: As for `run`.
        trace: Look for the request's trace whatever that costs. The audit reuses those runs.

    Returns:
        What the audit will cost and can show.

    Raises:
        InputError: As for `run`.
    """
    chosen = open_plan(settings)
    criteria, count = chosen.criteria, worker_count(chosen.setup, workers)
    resources = checked_resources(chosen, count)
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
        resources=resources,
        epsilon_ceiling=ceiling(criteria.runs, criteria.delta, criteria.confidence),
        trace=_trace(chosen, runs, workers) if looks else "not measured",
        trace_runs=runs,
    )


def _pilot(chosen: Plan) -> tuple[dict[str, float], float]:
    """Seconds for each run of each method, its references included, and for one retraining."""
    small = _shrunk(chosen.setup)
    growth = len(chosen.setup.train) / len(small.train)
    with temporary(Path(gettempdir())) as folder, bars(shown=False) as silent:
        store = Store(small, Cache(folder))
        experiments = Experiment.all_of(chosen, store, runs=1)
        with running(store, 1, silent) as runner:
            runner.ensure(job for each in experiments for job in each.jobs("unlearned"))
        training = baseline(experiments[0], "original").cost.seconds
        per_run = {each.spec.name: _seconds(each, training) for each in experiments}
    return {name: seconds * growth for name, seconds in per_run.items()}, training * growth


def _seconds(experiment: Experiment, training: float) -> float:
    cost, method = experiment.cost(), experiment.spec.method
    if experiment.spec.is_control:
        return 2 * training
    if not method.reads_model:
        return cost.seconds
    # It also runs on retrained models: with the real request, and perhaps with an empty one.
    arms, source = 2 + (experiment.reference == "empty_request"), 0.0
    if "storable" not in experiment.store.setup.learner.capabilities:
        source = training  # Each arm trains its own.
    return arms * (cost.seconds + source) + 2 * (cost.training_seconds or 0)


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
    with open_runner(chosen, workers, progress=False) as runner:
        (control,) = follow(decide(Experiment.all_of(chosen, runner.store)[:1], [runs]), runner)
    case, match = control.case, control.case.evidence.match
    is_clear = match.to_retrained > match.tolerance if match else case.exceeds_tolerance
    return "clear" if is_clear else "faint"
