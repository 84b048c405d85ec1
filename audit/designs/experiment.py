"""One method's experiment: its arms of models, and the evidence that every design takes of them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from attacks import PRIORS
from audit.execution.scheduler import Store
from audit.jobs.analyses import Analysis, Probed
from audit.jobs.job import Job
from audit.jobs.lineage import Lineage, Step, World
from audit.jobs.method_spec import MethodSpec
from audit.jobs.probing import probing
from audit.planning.guarantees import PlannedMethod
from audit.planning.plan import Plan
from audit.scoring import model_outputs
from audit.scoring.model_outputs import Group, gated
from audit.scoring.stored_scores import attack_scores
from audit.storage.cache import Arrays
from audit.verdicts.evidence import MethodEvidence, StoredScores, UtilityEvidence
from reports.findings import Cost, Reference

Arm = Literal["unlearned", "original", "retraining", "empty_request", "real_request"]
"""The last two are retrained models that went through the method, with that request."""


@dataclass(frozen=True)
class Experiment:
    plan: Plan
    store: Store
    planned: PlannedMethod
    runs: int

    @classmethod
    def all_of(cls, plan: Plan, store: Store, runs: int = 0) -> list["Experiment"]:
        """The control's comes first."""
        plan.require_rows("a test against retraining")
        return [cls(plan, store, each, runs) for each in plan.methods]

    @property
    def spec(self) -> MethodSpec:
        return self.planned.spec

    @property
    def reference(self) -> Reference:
        return self.spec.method.reference

    @property
    def arms(self) -> tuple[Arm, Arm, Arm, Arm]:
        """Those that decide, in the order in which attacks take them."""
        return "unlearned", self.reference, "original", "retraining"

    def probed(self, arm: Arm) -> Probed:
        setup = self.store.setup
        spec = self.plan.specs[0] if arm in ("original", "retraining") else self.spec
        world: World = "original" if arm in ("unlearned", "original") else "retrained"
        steps = [Step(spec)]
        if self.plan.steps and not spec.is_control:
            steps = list(self.plan.steps)
        if arm == "empty_request":
            steps = [Step(each.spec, ()) for each in steps]
        jobs = (
            probing(setup, Lineage.through(first, world, *steps), self.plan.criteria.threat_model)
            for first in range(0, self.runs, setup.block)
        )
        return Probed(tuple(jobs), self.runs, setup.evaluation.labels)

    def jobs(self, *arms: Arm) -> list[Job]:
        return [job for arm in arms for job in self.probed(arm).jobs]

    def blocks(self, arm: Arm) -> list[Arrays]:
        return self.probed(arm).blocks(self.store.cache)

    def training_blocks(self, arm: Arm) -> list[Arrays]:
        """The measurements of the training that this arm's models started from."""
        return [model_outputs.under("source/", block) for block in self.blocks(arm)]

    def group(self, arm: Arm) -> Group:
        return self.probed(arm).group(self.store.cache)

    def scores(self, reference: Arm) -> Analysis[StoredScores]:
        arms: tuple[Arm, ...] = ("unlearned", reference, "original", "retraining")
        return Analysis.of("Attack", attack_scores, [self.probed(arm) for arm in arms])

    def evidence(self, scores: StoredScores, searched: list[Arrays]) -> MethodEvidence:
        """`searched` are the blocks of models that were searched for what they store."""
        task, retrained = self.plan.task, self.group("retraining")
        unlearned, reference = self.group("unlearned"), self.group(self.reference)
        return MethodEvidence(
            name=self.spec.name,
            reference=self.reference,
            claim=self.planned.claim,
            undeclared_weights=self.plan.starting_weights.undeclared,
            priors=PRIORS,
            against_reference=scores,
            utility=UtilityEvidence(
                method=gated(unlearned.utility, task).tolist(),
                retraining=gated(retrained.utility, task).tolist(),
                higher_is_better=task.metric(task.gate).higher_is_better,
                is_relative=task.gate_is_relative,
            ),
            diverged_runs=unlearned.diverged,
            diverged_references=max(retrained.diverged, reference.diverged),
            stored_rows=max(int(np.max(block.get("stored_rows", 0))) for block in searched),
            fitted_on_request=any(np.any(block.get("fitted_on_request", 0)) for block in searched),
            unjudged=max(int(np.max(block.get("unjudged", 0))) for block in searched),
        )

    def cost(self) -> Cost:
        federated = "federation" in self.store.setup.learner.capabilities
        cost = model_outputs.cost(self.blocks("unlearned"), federated)
        if self.spec.method.training is None:
            return cost
        training = model_outputs.cost(self.training_blocks("unlearned"), federated)
        return cost.model_copy(update={"training_seconds": training.seconds})
