"""The coin audit, for which one run is enough. It bounds ε over requests drawn from a pool."""

from audit.designs.design import Design, analysed
from audit.designs.experiment import Experiment
from audit.jobs.analyses import Analysis, Probed
from audit.jobs.lineage import Lineage, Step
from audit.jobs.probing import probing
from audit.scoring.one_run import bound_from, pool_evidence
from reports.findings import CoinAudit, CoinCriteria


def coin_audit(experiment: Experiment, coins: CoinCriteria) -> Design[CoinAudit]:
    setup, spec, runs = experiment.store.setup, experiment.spec, coins.shadows + coins.runs
    pool = setup.pool
    if errors := spec.method.validation_errors(setup.learner, setup.untrained, pool.request(0)):
        not_run = "; ".join(errors)
        return CoinAudit(pool=pool.size, epsilon_lower=None, epsilon_ceiling=None, not_run=not_run)
    firsts = range(0, runs, setup.block)
    jobs = tuple(probing(setup, Lineage.through(first, "coins", Step(spec))) for first in firsts)
    own = setup.evaluation.labels_of(pool.whole.forget)
    labels = {} if own is None else {"forget": own}
    draws = [pool.coins(run) for run in range(runs)]
    analysis = Analysis.of(
        "Attack", pool_evidence, [Probed(jobs, runs, labels)], pool.members, draws, coins.shadows
    )
    evidence = yield from analysed(analysis, experiment.store.cache)
    bound = bound_from(evidence, pool.size, experiment.plan.criteria)
    return CoinAudit(
        pool=pool.size,
        epsilon_lower=bound.epsilon_lower,
        epsilon_ceiling=bound.epsilon_ceiling,
        evidence=evidence,
    )
