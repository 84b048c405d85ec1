"""The paper's tables: one seed of each model, made by the engine's own jobs."""

from itertools import groupby
from pathlib import Path

from audit.config.settings import AuditFile
from audit.designs.design import follow
from audit.designs.experiment import Experiment
from audit.engine.findings import baseline
from audit.engine.tuned_retraining import against_tuned_retraining, shorter_schedules
from audit.execution.progress import bars
from audit.execution.scheduler import Runner, Store, running
from audit.planning.plan import make_plan
from audit.scoring import model_outputs
from audit.storage.cache import Cache, cache_folder
from reports.findings import Accuracy, Baseline, Checkpoint
from unlearners import Learner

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
    store = Store(plan.setup, Cache(cache_folder()))
    control, *experiments = Experiment.all_of(plan, store, runs=1)
    arms = [(control, "retraining"), *((each, "unlearned") for each in (control, *experiments))]
    jobs = [job for experiment, arm in arms for job in experiment.jobs(arm)]
    with bars(shown=True) as progress, running(store, workers, progress) as runner:
        runner.ensure(jobs)
        raw, retrained = (baseline(control, arm) for arm in ("original", "retraining"))
        rows = [_row("raw", raw.accuracy), _row("retrained", retrained.accuracy, retrained)]
        for experiment in experiments:
            name, result = experiment.spec.name, _result(experiment)
            rows += [_row(f"{name}: {p.stage}", p) for p in result.course if p.stage != "training"]
            rows.append(_row(name, result.accuracy, result))
            shortfall = retrained.accuracy.retained_classes - result.accuracy.retained_classes
            if tuned and shortfall <= NEAR and experiment.spec.code == "pruning":
                rows[-1] |= _speed_up(result, retrained, runner)
    return rows


def _result(experiment: Experiment) -> Baseline:
    return Baseline(
        utility=experiment.group("unlearned").means(experiment.plan.task),
        cost=experiment.cost(),
        course=model_outputs.course(experiment.blocks("unlearned")[0]),
    )


def _speed_up(result: Baseline, retrained: Baseline, runner: Runner) -> dict:
    """Ever shorter schedules are tried, until no schedule of one length is accurate enough."""
    tried = []
    for length, schedules in groupby(shorter_schedules(runner.store.setup.learner), _length):
        tried += schedules
        given = result.accuracy.retained_classes, result.cost, retrained, runner.store, tried
        gain = follow(against_tuned_retraining(*given), runner)
        if gain.schedule_rounds != length:
            break
    return {
        "tuned retraining": f"{gain.retraining_rounds} of {gain.schedule_rounds} rounds at "
        f"{gain.schedule_learning_rate:g}",
        "speed-up, rounds": round(gain.in_rounds, 2),
        "seconds ×": round(gain.in_seconds, 2),
    }


def _length(schedule: Learner) -> int:
    return schedule.length


def _row(name: str, accuracy: Accuracy | Checkpoint, result: Baseline | None = None) -> dict:
    row = {
        "model": name,
        "forgotten": f"{accuracy.forgotten_classes:.2%}",
        "retained": f"{accuracy.retained_classes:.2%}",
    }
    return row | (
        {"rounds": result.cost.rounds, "seconds": round(result.cost.seconds, 1)} if result else {}
    )
