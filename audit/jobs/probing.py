"""The job that stores what the probes read of a block of models. The models are not kept."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from torch import nn

from audit.common.hashing import digest
from audit.jobs.context import Setup
from audit.jobs.job import Job
from audit.jobs.lineage import Lineage, seeded_runs
from audit.storage.cache import Arrays, Results
from audit.user_code.loading import UserCode
from reports.findings import ThreatModel
from unlearners import Custom, complete
from unlearners.contents.erasure import Erasure
from unlearners.contents.fitted_statistics import Statistics
from unlearners.contents.searches import kept_searches, searches
from unlearners.contents.spare_parts import count_spare_parts
from unlearners.contents.spare_weights import spare_weights
from unlearners.contents.stored_rows import rows_in_model
from unlearners.learners.estimator import Fitted
from unlearners.probes import probe


def probing(setup: Setup, lineage: Lineage, threat_model: ThreatModel = "outputs") -> Job:
    """The lineage must end in a step, if only the control's."""
    return Job(
        digest("probe", lineage.key(setup), threat_model),
        "Probe the baselines" if lineage.steps[-1].spec.is_control else lineage.activity,
        setup.block,
        partial(_probe, lineage, threat_model),
        lineage.needs(setup),
    )


def _probe(lineage: Lineage, threat_model: ThreatModel, setup: Setup, results: Results) -> Arrays:
    (models, found), spec = lineage.make(setup, results), lineage.steps[-1].spec
    if isinstance(spec.method, Custom) and lineage.world == "original":
        found |= _contents(models, partial(lineage.sources, setup, results), setup)
    evaluation = replace(setup.evaluation, untrained=lineage.untrained(setup))
    if lineage.world == "coins":
        attacked = evaluation.attacked | {"forget": setup.pool.whole.forget}
        evaluation = replace(evaluation, attacked=attacked)
    runs = seeded_runs(setup, f"probe/{lineage.role}/{spec.sha256}", lineage.first, setup.block)
    tasks = (probe(m, evaluation, threat_model, run) for m, run in zip(models, runs, strict=True))
    if "stackable" in setup.learner.capabilities and spec.method.stackable:
        probed = complete(tasks, setup.layout)
    else:
        with UserCode(f"a model of {spec.name}", "").blamed():
            probed = complete(tasks)
    return found | {f"probe/{n}": np.stack([each[n] for each in probed]) for n in probed[0]}


def _contents(
    models: list[nn.Module], sources: Callable[[], list[nn.Module]], setup: Setup
) -> Arrays:
    erasure = setup.erasure
    statistics = Statistics(erasure)
    return {
        "stored_rows": np.array([rows_in_model(each, erasure).sum() for each in models]),
        "fitted_on_request": np.array([int(statistics.fitted_on_request(m)) for m in models]),
        "unjudged": np.array(_unjudged(models, sources, erasure)),
    }


def _unjudged(
    models: list[nn.Module], sources: Callable[[], list[nn.Module]], erasure: Erasure
) -> list[int]:
    estimators = [each for each in models if isinstance(each, Fitted)]
    if not estimators:
        return [
            spare_weights(*pair, erasure.retain) for pair in zip(models, sources(), strict=True)
        ]
    counts = [count_spare_parts(each, erasure) for each in estimators]
    if any(searches(each.estimator) for each in estimators):
        for index, source in enumerate(sources()):
            counts[index] += kept_searches(estimators[index].estimator, source.estimator)
    return counts
