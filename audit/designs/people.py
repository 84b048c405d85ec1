"""What the tests of one file show of each requested person."""

import numpy as np

from attacks import Outputs
from audit.designs.design import Design
from audit.designs.experiment import Experiment
from audit.jobs.analyses import Probed
from audit.jobs.context import PILOT_RUNS
from audit.jobs.lineage import Lineage, Step
from audit.jobs.probing import probing
from audit.planning.plan import Plan
from audit.scoring.model_outputs import aligned
from audit.verdicts import person_tests
from audit.verdicts.rank_test import SHADOW_RUNS
from reports.findings import Match, PersonOutcome

Places = tuple[int, ...]
"""Of one person's rows among the forgotten ones."""


def by_ranks(model: Outputs, experiment: Experiment) -> list[PersonOutcome]:
    plan = experiment.plan
    tested, split = _tested(plan), plan.setup.split
    owners = np.zeros(split.forgotten.sum(), np.intp)
    for number, places in enumerate(tested.values()):
        owners[list(places)] = number
    references, originals = (
        experiment.group(a).outputs for a in (experiment.reference, "original")
    )
    found = person_tests.by_ranks(
        model, references, originals, owners, plan.criteria.confidence, is_class=bool(split.classes)
    )
    return _of_everyone(plan, dict(zip(tested, found, strict=True)))


def by_distance(
    model: Outputs, experiment: Experiment, whole: Match
) -> Design[list[PersonOutcome]]:
    """Trains with each person put back alone, for as many people as ranks would cost runs."""
    plan, cache = experiment.plan, experiment.store.cache
    tested = _tested(plan)
    affordable = list(tested)[: plan.criteria.runs + SHADOW_RUNS]
    worlds = {number: _alone(experiment, tested[number]) for number in affordable}
    yield [job for each in worlds.values() for job in each.jobs]
    retrained, found = experiment.group("retraining").outputs, dict.fromkeys(tested, _UNSEEN)
    for number, alone in worlds.items():
        own, after, before = aligned([model, retrained, alone.group(cache).outputs])
        is_original = whole.to_original <= whole.tolerance < whole.to_retrained
        found[number] = person_tests.by_distance(own, after, before, is_original)
    return _of_everyone(plan, found)


_UNSEEN: PersonOutcome = "unseen"


def _tested(plan: Plan) -> dict[int, Places]:
    """Those who have a forgotten row, by their number in `plan.requested`."""
    split = plan.setup.split
    place_of = {row: place for place, row in enumerate(split.train[split.forgotten].tolist())}
    places = (
        tuple(place_of[row] for row in person.rows.tolist() if row in place_of)
        for person in plan.requested
    )
    return {number: own for number, own in enumerate(places) if own}


def _alone(experiment: Experiment, places: Places) -> Probed:
    setup, plan = experiment.store.setup, experiment.plan
    if len(places) == setup.split.forgotten.sum():
        return experiment.probed("original")
    lineage = Lineage(0, "retrained", steps=(Step(plan.specs[0]),), put_back=places)
    job = probing(setup, lineage, plan.criteria.threat_model)
    return Probed((job,), PILOT_RUNS, setup.evaluation.labels)


def _of_everyone(plan: Plan, tested: dict[int, PersonOutcome]) -> list[PersonOutcome]:
    return [
        tested.get(number, "no_rows" if person.is_known else "unknown")
        for number, person in enumerate(plan.requested)
    ]
