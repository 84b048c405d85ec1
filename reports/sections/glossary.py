"""The terms of a report."""

from reports.findings import AnyFindings, DecoyFindings, Findings
from reports.typesetting.document import Block, Facts, Heading

_TERMS = {
    "Failed": "The lower bound exceeds the tolerance or the method’s own claim, or the method "
    "still stores forgotten rows, or loses more accuracy than the limit allows.",
    "Proven": "A proof puts ε within the tolerance, and the test did not fail the method.",
    "Passed": "On the whole budget, these attacks detected no difference, their advantage was "
    "within what the tolerance allows, and they did catch the control. It does not bound ε.",
    "Inconclusive": "None of the above. The evidence neither supports nor fails the method.",
    "Advantage": "An attack’s true-positive rate minus its false-positive rate: 0 is guessing and "
    "1 is never wrong.",
    "AUC": "The area under the ROC curve: 0.5 is guessing and 1 is never wrong.",
    "Ceiling": "The lower bound that a perfect attack would have reached with these runs. It "
    "limits the test, not ε.",
    "Clopper-Pearson": "Another lower bound on ε from the same runs, given for comparison with "
    "published work.",
    "ε and δ": "A method meets (ε, δ) if no observation is more than exp(ε) times as likely, plus "
    "δ, for an unlearned model as for its reference, or the other way round.",
    "NeurIPS score F": "The forgetting quality of the NeurIPS 2023 unlearning competition. "
    "Higher is better, but perfect unlearning scores only what retraining itself does.",
    "Found to differ": "The share of rows whose margins differ from retraining’s, by "
    "Kolmogorov-Smirnov tests with control of false discoveries.",
    "KLoM": "The Kullback-Leibler divergence of a row’s margins from retraining’s. Lower is "
    "better; sampling noise keeps it above 0 even for retraining.",
    "Margin": "The log-odds that a model gives to a row’s true class.",
    "ROC curve": "An attack’s true positives against its false positives as its threshold moves.",
    "Run": "One independent training of a model, from its own random seed.",
}

_OF_A_FILE = {
    "Verdict on a file": "The four verdicts above are a method’s. A file passes only if its method "
    "has not failed, and it is like the references and unlike the originals. It is proven only "
    "with a matching receipt.",
    "p-value": "A test’s error rate: the most that the chance of so extreme a rank can be, for a "
    "model of the kind that the test names.",
}

_OF_A_MATCH = {
    "Deterministic": "The learner gives the same model from every seed. A model then passes if it "
    "matches the retrained one, fails if it matches the original, and is otherwise inconclusive.",
}


_OF_DECOYS = {
    "Failed": "The lower bound exceeds the tolerance.",
    "Inconclusive": "Anything else. An audit by decoys never passes a method.",
    "Decoy": "A record with a deliberately wrong label, which a model can only know by heart.",
    "Loss": "How wrong a model finds a record’s label. Training on the record lowers it.",
    **{term: _TERMS[term] for term in ("Ceiling", "ε and δ")},
}


def blocks(findings: AnyFindings) -> list[Block]:
    return [Heading("Glossary"), Facts(_terms(findings))]


def _terms(findings: AnyFindings) -> list[tuple[str, str]]:
    if isinstance(findings, DecoyFindings):
        return list(_OF_DECOYS.items())
    terms = list(_TERMS.items())
    verdicts, others = terms[:4], terms[4:]
    if isinstance(findings, Findings) and findings.certificate:
        verdicts += _OF_A_FILE.items()
    if any(method.match for method in findings.methods):
        verdicts += _OF_A_MATCH.items()
    return verdicts + others
