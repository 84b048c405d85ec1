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
from audit.planning.guarantees import PlannedMethod
from audit.planning.plan import Plan
from audit.planning.resources import Resources, checked_resources
from audit.planning.searches import Search
from audit.storage.cache import Cache
from audit.storage.files import temporary
from audit.tuning.bench import step_of
from audit.tuning.price import most_steps, shared_models, typical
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
    tuning_seconds: dict[str, float]
    """Likewise for tuning each method, at the middle of its search space. Often empty."""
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
    per_run, tuning, retraining = _pilot(chosen)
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
        tuning_seconds={name: each / count for name, each in tuning.items()},
        workers=count,
        resources=resources,
        epsilon_ceiling=ceiling(criteria.runs, criteria.delta, criteria.confidence),
        trace=_trace(chosen, runs, workers) if looks else "not measured",
        trace_runs=runs,
    )


def _pilot(chosen: Plan) -> tuple[dict[str, float], dict[str, float], float]:
    """Seconds for each run of each method, with its references; for its tuning; and to retrain."""
    small = _shrunk(chosen.setup)
    growth = len(chosen.setup.train) / len(small.train)
    with temporary(Path(gettempdir())) as folder, bars(shown=False) as silent:
        store = Store(small, Cache(folder))
        experiments = Experiment.all_of(chosen, store, runs=1)
        trials = [Experiment(chosen, store, _typical(chosen, each), 1) for each in chosen.searches]
        with running(store, 1, silent) as runner:
            runner.ensure(job for each in experiments + trials for job in each.jobs("unlearned"))
        training = baseline(experiments[0], "original").cost.seconds
        per_run = {each.spec.name: _seconds(each, training) for each in experiments}
        tuning = _tuning_seconds(chosen, trials, training)
    scaled = [{name: each * growth for name, each in found.items()} for found in (per_run, tuning)]
    return scaled[0], scaled[1], training * growth


def _typical(chosen: Plan, search: Search) -> PlannedMethod:
    try:
        return PlannedMethod.of(search.at(typical(search)), chosen.setup, chosen.criteria)
    except ValueError:  # A trial that the method refuses costs nothing, so price one that it takes.
        return next(each for each in chosen.methods if each.spec.name == search.spec.name)


def _tuning_seconds(chosen: Plan, trials: list[Experiment], training: float) -> dict[str, float]:
    """The control's are for the models that all trials share."""
    step, is_stored = step_of(chosen), "storable" in chosen.setup.learner.capabilities
    seconds = {"none": shared_models(step) * training} if trials else {}
    for search, trial in zip(chosen.searches, trials, strict=True):
        cost, claim = trial.cost(), trial.planned.claim
        is_proven = claim is not None and not claim.declared
        arms = 1 if is_proven or trial.reference == "retraining" else 2
        model = cost.seconds + (cost.training_seconds or (0 if is_stored else training))
        seconds[search.spec.name] = most_steps(search, is_proven) * step * arms * model
    return seconds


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
