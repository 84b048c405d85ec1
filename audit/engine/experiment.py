"""One method against its rivals: the jobs that this takes, and what their results show."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from attacks import PRIORS, Outputs
from audit.execution.scheduler import Store
from audit.jobs.method_spec import MethodSpec
from audit.jobs.training import World
from audit.jobs.unlearning import Unlearning
from audit.metrics.diagnostics import diagnose
from audit.metrics.distance import distance_from_retraining
from audit.planning.guarantees import PlannedMethod
from audit.planning.plan import Plan
from audit.scoring import model_outputs
from audit.scoring.model_outputs import Group, aligned
from audit.scoring.prequential import score_pairs
from audit.storage.cache import Arrays
from audit.verdicts import deterministic
from audit.verdicts.evidence import MethodEvidence, StoredScores, stored
from audit.verdicts.traces import traces
from reports.findings import Cost, Criteria, Match, Reason, Reference
from unlearners import Custom

Arm = Literal["unlearned", "original", "retraining", "empty_request", "real_request"]
"""The last two are retrained models that went through the method, with that request."""


@dataclass(frozen=True)
class Experiment:
    planned: PlannedMethod
    control: MethodSpec
    criteria: Criteria
    runs: int
    undeclared_weights: list[str]
    by_distance: bool = False
    """For a deterministic learner, whose models give the bound nothing to work with."""

    @classmethod
    def all_of(cls, plan: Plan, runs: int) -> list["Experiment"]:
        shared = plan.specs[0], plan.criteria, runs, plan.starting_weights.undeclared
        return [cls(each, *shared) for each in plan.methods]

    @property
    def spec(self) -> MethodSpec:
        return self.planned.spec

    @property
    def reference(self) -> Reference:
        return self.spec.method.reference

    @property
    def in_full(self) -> "Experiment":
        """A deterministic learner needs a few runs, but a method may still vary from run to run."""
        is_exact = self.spec.is_control or not self.spec.method.reads_model
        return replace(self, runs=self.criteria.runs) if self.by_distance and not is_exact else self

    def jobs(self, arm: Arm, block: int) -> list[Unlearning]:
        spec = self.control if arm in ("original", "retraining") else self.spec
        world: World = "original" if arm in ("unlearned", "original") else "retrained"
        details = spec, arm == "empty_request", self.criteria.threat_model
        return [Unlearning(first, world, *details) for first in range(0, self.runs, block)]

    def blocks(self, store: Store, arm: Arm) -> list[Arrays]:
        return [store.cache[job.key(store.setup)] for job in self.jobs(arm, store.setup.block)]

    def training_blocks(self, store: Store, arm: Arm) -> list[Arrays]:
        """The measurements of the training that this arm's models started from."""
        return [model_outputs.under("source/", block) for block in self.blocks(store, arm)]

    def group(self, store: Store, arm: Arm) -> Group:
        labels = {name: records.labels for name, records in store.setup.evaluation.attacked.items()}
        labels["recovered"] = labels["forget"]
        return Group.join(self.blocks(store, arm), self.runs, labels)

    def scores(self, store: Store, reference: Arm) -> StoredScores:
        arms: tuple[Arm, ...] = ("unlearned", reference, "original", "retraining")
        return stored(score_pairs(*aligned([self.group(store, arm).outputs for arm in arms])))

    def is_deterministic(self, store: Store) -> bool:
        return deterministic.is_deterministic(*self._baselines(store))

    def match(self, store: Store, models: Outputs) -> Match:
        return deterministic.match(*aligned([models, *self._baselines(store)]))

    def _baselines(self, store: Store) -> tuple[Outputs, Outputs]:
        return self.group(store, "retraining").outputs, self.group(store, "original").outputs

    def evidence(self, store: Store) -> MethodEvidence:
        """All that the verdict needs. The bounds that only explain it are added later."""
        unlearned, retrained = self.group(store, "unlearned"), self.group(store, "retraining")
        blocks = self.in_full.blocks(store, "unlearned")
        answers = self.in_full.group(store, "unlearned").outputs
        reference, original = self.group(store, self.reference), self.group(store, "original")
        worlds = unlearned.outputs, reference.outputs, original.outputs
        return MethodEvidence(
            name=self.spec.name,
            reference=self.reference,
            claim=self.planned.claim,
            match=self.match(store, answers) if self.by_distance else None,
            caveats=self._caveats(unlearned, reference),
            undeclared_weights=self.undeclared_weights,
            priors=PRIORS,
            traces=None if self.by_distance else traces(*worlds),
            fitted_on_request=any(np.any(block.get("fitted_on_request", 0)) for block in blocks),
            stored_rows=max(int(np.max(block.get("stored_rows", 0))) for block in blocks),
            against_reference=self.scores(store, self.reference),
            against_retraining=None,
            against_real_request=None,
            retained_accuracy=unlearned.retained_accuracy.tolist(),
            retraining_accuracy=retrained.retained_accuracy.tolist(),
            diverged_runs=unlearned.diverged,
            diverged_references=max(retrained.diverged, reference.diverged),
        )

    def _caveats(self, unlearned: Group, reference: Group) -> list[Reason]:
        """A pinned seed makes all runs one, and the bound would then refute even retraining."""
        own, others = (each.outputs.arrays["test"] for each in (unlearned, reference))
        is_pinned = (own == own[0]).all() and not (others == own[0]).all()
        if isinstance(self.spec.method, Custom) and is_pinned and not self.by_distance:
            return [Reason(cause="not_independent")]
        return []

    def from_outputs(self, store: Store) -> dict[str, Any]:
        """The fields of the method's findings that need more than the evidence."""
        unlearned, first = self.group(store, "unlearned"), self.blocks(store, "unlearned")[0]
        retrained, original = self.group(store, "retraining"), self.group(store, "original")
        worlds, criteria = (unlearned.outputs, retrained.outputs, original.outputs), self.criteria
        return {
            "description": self.spec.method.description,
            "settings": self.spec.settings,
            "distance": distance_from_retraining(*worlds, criteria.confidence),
            "diagnostics": diagnose(*worlds, criteria.confidence),
            "accuracy": unlearned.accuracy,
            "cost": self.cost(store),
            "course": model_outputs.course(first),
            "channels": model_outputs.channels(first),
            "capacity": self.planned.capacity(store, criteria.confidence),
        }

    def cost(self, store: Store) -> Cost:
        federated = bool(store.setup.learner.federated)
        cost = model_outputs.cost(self.blocks(store, "unlearned"), federated)
        if self.spec.method.training is None:
            return cost
        training = model_outputs.cost(self.training_blocks(store, "unlearned"), federated)
        return cost.model_copy(update={"training_seconds": training.seconds})
