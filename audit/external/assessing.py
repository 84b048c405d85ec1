"""Bounds and verdicts for sent outputs, by the engine's own attacks and rules."""

from dataclasses import dataclass

from attacks import PRIORS, Outputs
from audit.metrics.diagnostics import diagnose
from audit.metrics.distance import distance_from_retraining
from audit.metrics.exposure import exposure
from audit.scoring.prequential import score_pairs
from audit.verdicts.evidence import MethodEvidence, stored
from audit.verdicts.measures import assessed
from audit.verdicts.method import Case
from audit.verdicts.traces import traces
from reports.findings import Criteria, Diagnostics, Exposure, Reason, SentAccuracy, SentMethod


@dataclass(frozen=True)
class Pairs:
    """As many of one group's models as of the retrained ones, both shuffled."""

    name: str
    models: Outputs
    retrained: Outputs
    accuracy: SentAccuracy

    def case(self, criteria: Criteria, caveats: list[Reason], original: Outputs | None) -> Case:
        """No attack learns from the originals: any of them may be the parent of a later model."""
        evidence = MethodEvidence(
            name=self.name,
            reference="retraining",
            claim=None,
            sent=True,
            caveats=caveats,
            priors=PRIORS,
            traces=traces(self.models, self.retrained, original) if original else None,
            against_reference=stored(score_pairs(self.models, self.retrained)),
            against_retraining=None,
            against_real_request=None,
            retained_accuracy=[],
            retraining_accuracy=[],
            diverged_runs=0,
            diverged_references=0,
        )
        return Case(evidence, criteria)

    def findings(self, case: Case, control: Case | None, original: Outputs | None) -> SentMethod:
        criteria, worlds = case.criteria, (self.models, self.retrained)
        records = range(self.models.arrays["forget"].shape[1])
        table = exposure(*worlds, records, criteria.delta, criteria.confidence)
        return SentMethod(
            **assessed(case, control),
            accuracy=self.accuracy,
            distance=distance_from_retraining(*worlds, original, criteria.confidence)
            if original
            else None,
            diagnostics=self._diagnostics(original, criteria),
            exposure=Exposure(
                people=len(table),
                exposed=int(table["exposed"].sum()),
                epsilon_lower=table["epsilon_lower"].max(),
            ),
        )

    def _diagnostics(self, original: Outputs | None, criteria: Criteria) -> Diagnostics | None:
        """They are about margins, which take a score for each class and the true classes."""
        if not self.models.labels:
            return None
        worlds = self.models, self.retrained, original or self.retrained
        found = diagnose(*worlds, criteria.confidence)
        if original:
            return found
        margins = found.margins and found.margins.model_copy(update={"original": None})
        return found.model_copy(update={"nearer": None, "margins": margins})
