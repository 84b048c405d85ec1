"""Bounds and verdicts for sent outputs, by the engine's own attacks and rules."""

from dataclasses import dataclass

import numpy as np

from attacks import PRIORS, Outputs
from audit.metrics.description import describe_outputs
from audit.scoring.stored_scores import attack_scores
from audit.verdicts.evidence import MethodEvidence
from audit.verdicts.measures import assess
from audit.verdicts.method import Case
from audit.verdicts.traces import traces
from reports.findings import Criteria, Reason, SentAccuracy, SentMethod


@dataclass(frozen=True)
class Pairs:
    """As many of one group's models as of the retrained ones, both shuffled."""

    name: str
    models: Outputs
    retrained: Outputs
    accuracy: SentAccuracy
    whole: Outputs
    """With any surplus, which no bound reads and which may still hold a lapse."""

    def case(self, criteria: Criteria, caveats: list[Reason], original: Outputs | None) -> Case:
        """No attack learns from the originals: any of them may be the parent of a later model."""
        evidence = MethodEvidence(
            name=self.name,
            reference="retraining",
            claim=None,
            sent=True,
            caveats=caveats,
            priors=PRIORS,
            traces=traces(self.whole, self.retrained, original) if original else None,
            against_reference=attack_scores(self.models, self.retrained),
        )
        return Case(evidence, criteria)

    def findings(self, case: Case, control: Case | None, original: Outputs | None) -> SentMethod:
        worlds = self.models, self.retrained, original, self.retrained
        records = np.arange(self.models.arrays["forget"].shape[1])
        levels = case.criteria.delta, case.criteria.confidence
        described = describe_outputs(*worlds, records, *levels)
        return SentMethod(**dict(assess(case, control, described)), accuracy=self.accuracy)
