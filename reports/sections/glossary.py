"""The terms of a report."""

from reports.findings import Findings, Verdict
from reports.text import utility
from reports.text.verdicts import VERDICTS
from reports.typesetting.document import Block, Facts, Heading

_TERMS = {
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
    "Found to differ": "The share of rows whose {score}s differ from retraining’s, by "
    "Kolmogorov-Smirnov tests with control of false discoveries.",
    "KLoM": "The Kullback-Leibler divergence of a row’s {score}s from retraining’s. Lower is "
    "better; sampling noise keeps it above 0 even for retraining.",
    "{Score}": "{meaning}",
    "ROC curve": "An attack’s true positives against its false positives as its threshold moves.",
    "Run": "One independent training of a model, from its own random seed.",
}

_OF_A_FILE = {
    "Verdict on a file": "The four verdicts above are a method’s. A file passes only if its method "
    "has not failed, and it is like the references and unlike the originals. Under retraining it "
    "must also clear every person. It is proven only with a matching receipt.",
    "Cleared": "A proof covers the person; or a test could have found their own trace, the file "
    "lies with the models that never saw them, and nothing speaks against the file.",
    "p-value": "A test’s error rate: the most that the chance of so extreme a rank can be, for a "
    "model of the kind that the test names.",
}

_OF_A_MATCH = {
    "Deterministic": "The learner gives the same model from every seed. A model then passes if it "
    "matches the retrained one, fails if it matches the original, and is otherwise inconclusive.",
}


OF_DECOYS = {
    "Failed": "The lower bound exceeds the tolerance.",
    "Inconclusive": "Anything else. An audit by decoys never passes a method.",
    "Decoy": "A record with a deliberately wrong label, which a model can only know by heart.",
    "Loss": "How wrong a model finds a record’s label. Training on the record lowers it.",
    **{term: _TERMS[term] for term in ("Ceiling", "ε and δ")},
}


def blocks(entries: dict[str, str]) -> list[Block]:
    return [Heading("Glossary"), Facts(list(entries.items()))]


def terms(said: utility.Words = utility.ACCURACY, *further: dict[str, str]) -> dict[str, str]:
    """The verdicts, any further terms about them, and then the measures."""
    order: tuple[Verdict, ...] = "failed", "proven", "passed", "inconclusive"
    entries = {verdict.capitalize(): VERDICTS[verdict].definition for verdict in order}
    for each in further:
        entries |= each
    fields = {"score": said.score, "Score": said.score.capitalize(), "meaning": said.score_meaning}
    return entries | {term.format(**fields): text.format(**fields) for term, text in _TERMS.items()}


def of_audit(findings: Findings) -> dict[str, str]:
    return terms(
        utility.words(findings.task),
        _OF_A_FILE if findings.certificate else {},
        _OF_A_MATCH if any(method.match for method in findings.methods) else {},
    )
