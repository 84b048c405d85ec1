"""The paper's tables: one seed of each model, made by the engine's own jobs."""

from itertools import groupby
from pathlib import Path

from audit.config.settings import AuditFile
from audit.engine.experiment import Experiment
from audit.engine.findings import baseline
from audit.engine.tuned_retraining import against_tuned_retraining, trials_for
from audit.execution.progress import bars
from audit.execution.scheduler import Runner, Store, running
from audit.jobs.trials import ScheduleTrial
from audit.planning.plan import make_plan
from audit.scoring import model_outputs
from audit.storage.cache import Cache, cache_folder
from reports.findings import Accuracy, Baseline, Checkpoint

NEAR = 0.01
"""A speed-up is given for a method that comes this near to retraining's accuracy."""


def against_retraining(
    data: dict, recipe: dict, classes: list[int], ratio: float, workers: int | None
) -> list[dict]:
    lengths = [recipe["federated"]["rounds"] // part for part in (10, 5, 3)]
    methods = {
        f"pruning, {n} rounds": {"method": "pruning", "ratio": ratio, "rounds": n} for n in lengths
    }
    methods["fine-tuning alone"] = {"method": "finetune", "rounds": lengths[0]}
    return _rows(data, recipe, classes, methods, workers, tuned=True)


def against_fisher(data: dict, recipe: dict, workers: int | None) -> list[dict]:
    rounds = recipe["federated"]["rounds"] // 5
    methods = {
        "pruning": {"rounds": rounds},
        "fisher": {"rounds": rounds},
        "fisher, noise only": {"method": "fisher", "reset_classes": False, "rounds": rounds},
    }
    return _rows(data, recipe, [9], methods, workers, tuned=False)


def _rows(
    data: dict, recipe: dict, classes: list[int], methods: dict, workers: int | None, tuned: bool
) -> list[dict]:
    content = {"data": data, "forget": {"classes": classes}, "learner": recipe, "methods": methods}
    settings = AuditFile.model_validate(content | {"audit": {"methods": list(methods)}})
    plan = make_plan(settings, Path.cwd())
    control, *experiments = Experiment.all_of(plan, runs=1)
    store = Store(plan.setup, Cache(cache_folder()))
    sides = [(control, "retraining"), *((each, "unlearned") for each in (control, *experiments))]
    jobs = [job for experiment, side in sides for job in experiment.jobs(side, plan.setup.block)]
    with bars(shown=True) as progress, running(store, workers, progress) as runner:
        runner.ensure(jobs)
        raw, retrained = (baseline(control, store, side) for side in ("original", "retraining"))
        rows = [_row("raw", raw.accuracy), _row("retrained", retrained.accuracy, retrained)]
        for experiment in experiments:
            name, result = experiment.spec.name, _result(experiment, store)
            rows += [_row(f"{name}: {p.stage}", p) for p in result.course if p.stage != "training"]
            rows.append(_row(name, result.accuracy, result))
            shortfall = retrained.accuracy.retained_classes - result.accuracy.retained_classes
            if tuned and shortfall <= NEAR and experiment.spec.code == "pruning":
                rows[-1] |= _speed_up(result, retrained, runner)
    return rows


def _result(experiment: Experiment, store: Store) -> Baseline:
    return Baseline(
        accuracy=experiment.group(store, "unlearned").accuracy,
        cost=experiment.cost(store),
        course=model_outputs.course(experiment.blocks(store, "unlearned")[0]),
    )


def _speed_up(result: Baseline, retrained: Baseline, runner: Runner) -> dict:
    """Ever shorter schedules are tried, until no schedule of one length is accurate enough."""
    tried = []
    for length, trials in groupby(trials_for(runner.store.setup.learner), _length):
        tried += trials
        runner.ensure(tried)
        gain = against_tuned_retraining(
            result.accuracy, result.cost, retrained, runner.store, tried
        )
        if gain.schedule_rounds != length:
            break
    return {
        "tuned retraining": f"{gain.retraining_rounds} of {gain.schedule_rounds} rounds at "
        f"{gain.schedule_learning_rate:g}",
        "speed-up, rounds": round(gain.in_rounds, 2),
        "seconds ×": round(gain.in_seconds, 2),
    }


def _length(trial: ScheduleTrial) -> int:
    return trial.learner.length


def _row(name: str, accuracy: Accuracy | Checkpoint, result: Baseline | None = None) -> dict:
    row = {
        "model": name,
        "forgotten": f"{accuracy.forgotten_classes:.2%}",
        "retained": f"{accuracy.retained_classes:.2%}",
    }
    return row | (
        {"rounds": result.cost.rounds, "seconds": round(result.cost.seconds, 1)} if result else {}
    )
