"""One method against its rivals: the jobs that this takes, and what their results show."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from attacks import FIRST_TRUST, Outputs
from audit.assessment import group, matching
from audit.assessment.evidence import MethodEvidence, StoredScores, stored
from audit.assessment.group import Group, aligned
from audit.assessment.traces import traces
from audit.planning import Plan
from audit.promises import Promises
from audit.runs.cache import Arrays
from audit.runs.entrant import Entrant
from audit.runs.runner import Store
from audit.runs.training import World
from audit.runs.unlearning import Unlearning
from audit.statistics.diagnostics import diagnose
from audit.statistics.distance import distance_from_retraining
from audit.statistics.scoring import score_pairs
from reports.findings import Cost, Criteria, Match, Reason, Reference
from unlearners import Custom

Side = Literal["unlearned", "original", "retraining", "empty_request", "real_request"]
"""The last two are retrained models that went through the method, with that request."""


@dataclass(frozen=True)
class Contest:
    promises: Promises
    control: Entrant
    criteria: Criteria
    runs: int
    undeclared_weights: list[str]
    by_distance: bool = False
    """For a deterministic learner, whose models give the bound nothing to work with."""

    @classmethod
    def all_of(cls, plan: Plan, runs: int) -> list["Contest"]:
        shared = plan.entrants[0], plan.criteria, runs, plan.starting_weights.undeclared
        return [cls(each, *shared) for each in plan.promises]

    @property
    def entrant(self) -> Entrant:
        return self.promises.entrant

    @property
    def reference(self) -> Reference:
        return self.entrant.method.reference

    @property
    def in_full(self) -> "Contest":
        """A deterministic learner needs a few runs, but a method may still vary from run to run."""
        is_exact = self.entrant.is_control or not self.entrant.method.reads_model
        return replace(self, runs=self.criteria.runs) if self.by_distance and not is_exact else self

    def jobs(self, side: Side, block: int) -> list[Unlearning]:
        entrant = self.control if side in ("original", "retraining") else self.entrant
        world: World = "original" if side in ("unlearned", "original") else "retrained"
        details = entrant, side == "empty_request", self.criteria.threat_model
        return [Unlearning(first, world, *details) for first in range(0, self.runs, block)]

    def blocks(self, store: Store, side: Side) -> list[Arrays]:
        return [store.cache[job.key(store.setup)] for job in self.jobs(side, store.setup.block)]

    def training_blocks(self, store: Store, side: Side) -> list[Arrays]:
        """The readings of the training that this side's models started from."""
        return [group.under("source/", block) for block in self.blocks(store, side)]

    def group(self, store: Store, side: Side) -> Group:
        labels = {name: records.labels for name, records in store.setup.bench.attacked.items()}
        labels["recovered"] = labels["forget"]
        return Group.join(self.blocks(store, side), self.runs, labels)

    def scores(self, store: Store, rival: Side) -> StoredScores:
        sides: tuple[Side, ...] = ("unlearned", rival, "original", "retraining")
        return stored(score_pairs(*aligned([self.group(store, side).outputs for side in sides])))

    def is_deterministic(self, store: Store) -> bool:
        return matching.is_deterministic(*self._baselines(store))

    def match(self, store: Store, models: Outputs) -> Match:
        return matching.match(*aligned([models, *self._baselines(store)]))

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
            name=self.entrant.name,
            reference=self.reference,
            claim=self.promises.claim,
            match=self.match(store, answers) if self.by_distance else None,
            caveats=self._caveats(unlearned, reference),
            undeclared_weights=self.undeclared_weights,
            priors=FIRST_TRUST,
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
        if isinstance(self.entrant.method, Custom) and is_pinned and not self.by_distance:
            return [Reason(cause="not_independent")]
        return []

    def from_outputs(self, store: Store) -> dict[str, Any]:
        """The fields of the method's findings that need more than the evidence."""
        unlearned, first = self.group(store, "unlearned"), self.blocks(store, "unlearned")[0]
        retrained, original = self.group(store, "retraining"), self.group(store, "original")
        worlds, criteria = (unlearned.outputs, retrained.outputs, original.outputs), self.criteria
        return {
            "description": self.entrant.method.description,
            "settings": self.entrant.settings,
            "distance": distance_from_retraining(*worlds, criteria.confidence),
            "diagnostics": diagnose(*worlds, criteria.confidence),
            "accuracy": unlearned.accuracy,
            "cost": self.cost(store),
            "course": group.course(first),
            "channels": group.channels(first),
            "capacity": self.promises.capacity(store, criteria.confidence),
        }

    def cost(self, store: Store) -> Cost:
        federated = bool(store.setup.learner.federated)
        cost = group.cost(self.blocks(store, "unlearned"), federated)
        if self.entrant.method.training is None:
            return cost
        training = group.cost(self.training_blocks(store, "unlearned"), federated)
        return cost.model_copy(update={"training_seconds": training.seconds})
