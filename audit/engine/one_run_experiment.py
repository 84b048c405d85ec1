"""One method's coin audit. It bounds ε over requests drawn from a pool, and decides nothing."""

from dataclasses import dataclass

import numpy as np

from attacks.views import margins
from audit.execution.scheduler import Store
from audit.jobs.context import Setup
from audit.jobs.method_spec import MethodSpec
from audit.jobs.unlearning import Unlearning
from audit.scoring.model_outputs import Group
from audit.scoring.one_run import bound_from, coin_evidence
from reports.findings import CoinAudit, CoinCriteria, Criteria


@dataclass(frozen=True)
class CoinExperiment:
    spec: MethodSpec
    criteria: Criteria
    coins: CoinCriteria

    def validation_errors(self, setup: Setup) -> list[str]:
        return self.spec.method.validation_errors(
            setup.learner, setup.untrained, setup.pool.request(0)
        )

    def jobs(self, setup: Setup) -> list[Unlearning]:
        firsts = range(0, self.coins.shadows + self.coins.runs, setup.block)
        jobs = [Unlearning(first, "coins", self.spec) for first in firsts]
        return [] if self.validation_errors(setup) else jobs

    def findings(self, store: Store) -> CoinAudit:
        setup, pool, runs = store.setup, store.setup.pool, self.coins.shadows + self.coins.runs
        if errors := self.validation_errors(setup):
            return CoinAudit(
                pool=pool.size,
                epsilon_lower=None,
                epsilon_ceiling=None,
                not_run="; ".join(errors),
            )
        blocks = [store.cache[job.key(setup)] for job in self.jobs(setup)]
        logits = Group.join(blocks, runs, {}).outputs.arrays["forget"]
        by_row = margins(logits, pool.whole.forget.labels)
        scores = np.stack([np.bincount(pool.members, run) for run in by_row]) / np.bincount(
            pool.members
        )
        coins = np.stack([pool.coins(run) for run in range(runs)])
        evidence = coin_evidence(scores, coins, self.coins.shadows)
        bound = bound_from(evidence, pool.size, self.criteria)
        return CoinAudit(
            pool=pool.size,
            epsilon_lower=bound.epsilon_lower,
            epsilon_ceiling=bound.epsilon_ceiling,
            evidence=evidence,
        )
