"""What the report cannot show."""

from dataclasses import dataclass

from reports.findings import Findings, JudgedFindings
from reports.text import external_wording, formats, utility
from reports.typesetting.document import Block, Heading, Paragraph

_UNSEEN = "Old checkpoints, backups, logs and copies of the model or the data are out of sight."


@dataclass(frozen=True)
class Own:
    """The limits of one kind of report, each under its opening words."""

    subject: dict[str, str]
    utility: dict[str, str]


_UNJUDGED = {"Accuracy was not judged.": "A model can forget by becoming useless."}
OF_DECOYS = Own({"Decoys were tested.": f"{external_wording.DECOY_SCOPE} {_UNSEEN}"}, _UNJUDGED)
OF_OUTPUTS = Own({"Only outputs were tested.": f"{external_wording.ORIGIN} {_UNSEEN}"}, _UNJUDGED)


def blocks(findings: JudgedFindings, own: Own) -> list[Block]:
    confidence = formats.setting_percent(findings.criteria.confidence)
    attempts = (
        "Earlier attempts are known only from a log that the operator keeps."
        if findings.provenance.history
        else "Whether earlier attempts were made is not recorded."
    )
    limits = {
        "A test refutes; it cannot prove.": "A stronger attack or more runs may find what these "
        "did not. Only a proven ε is an upper bound, and it holds under the proof’s assumptions "
        "and for its own reference.",
        **own.subject,
        "One request was tested.": "Other rows, other settings or a series of requests may give "
        "other results, as may an attacker who also holds the model from before unlearning.",
        "Chance remains.": f"Each bound holds with {confidence} confidence on its own, and each "
        "interval roughly so. Among many of them, it is more likely that at least one is wrong.",
        **own.utility,
        "Whoever ran the audit is trusted.": "A signature shows who issued this file, not that the "
        f"evidence came from real models. Parties and their dates are only declared. {attempts}",
        "This is no legal finding.": "It may serve as evidence on a request under Article 17 GDPR, "
        "but it is not a certification under Article 42.",
    }
    return [Heading("Limits"), *(Paragraph(text, lead) for lead, text in limits.items())]


def of_file(findings: Findings) -> Own:
    subject = {
        "One file was tested.": "Nothing here shows that it is the file in use; compare the "
        f"SHA-256. {_UNSEEN}",
        "The request was tested as a whole.": "A file that has forgotten most of the rows can "
        "pass while it remembers a few.",
    }
    return Own(subject, _averaged(findings))


def of_methods(findings: Findings) -> Own:
    text = f"The models here were trained for the audit. {_UNSEEN}"
    return Own({"Methods were tested, not a deployed model.": text}, _averaged(findings))


def _averaged(findings: Findings) -> dict[str, str]:
    said = utility.words(findings.task)
    text = f"It may have {said.worsened} more for a group that is not shown."
    return {f"{said.title} is an average.": text}
