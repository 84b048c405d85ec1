"""What covering more deletions costs a method whose proof rests on noise."""

from audit.designs.design import Design
from audit.designs.experiment import Experiment
from audit.jobs.trials import capacity_trial
from audit.metrics.intervals import mean_utility
from reports.findings import Capacity, CapacityPoint


def capacity(experiment: Experiment) -> Design[Capacity | None]:
    store, planned, task = experiment.store, experiment.planned, experiment.plan.task
    jobs = {rows: capacity_trial(store.setup, spec) for rows, spec in planned.covering.items()}
    yield list(jobs.values())
    kind = experiment.plan.criteria.confidence, task.metric(task.gate).is_share
    found = {rows: store.cache[job.key]["gate"] for rows, job in jobs.items()}
    points = [CapacityPoint(rows=n, utility=mean_utility(each, *kind)) for n, each in found.items()]
    return Capacity(points=points, successive=planned.successive) if points else None
