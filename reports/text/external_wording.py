"""What an audit that trained nothing says, for the PDF and the terminal alike."""

from reports.findings import DecoyFindings, ScoreFindings
from reports.text import explanations, formats
from reports.text.verdicts import VERDICTS

ORIGIN = (
    "Outputs alone do not prove which model made them. The auditor saw no model, no training and "
    "no data, and the verdict holds only if the sender’s account of them is true."
)

VOID = (
    "A bound takes independent training runs. As that is not established, this report gives "
    "none, and shows nothing either for the method or against it."
)

DECOY_SCOPE = (
    "Decoys are harder to forget than most records. Their ε is the method’s for the worst request "
    "among them, and is not the ε of any real person’s request."
)


def headline(findings: ScoreFindings | DecoyFindings) -> str:
    method = findings.methods[-1]
    return VERDICTS[method.verdict].outcome.format(formats.quoted(method.name))


def control(findings: ScoreFindings) -> str:
    if len(findings.methods) == 1:
        return (
            "There is no control: no outputs from before unlearning were sent. So nothing shows "
            "that these tests could see the data at all, and no method can pass."
        )
    return explanations.control(findings)


def decoy_control(findings: DecoyFindings) -> str:
    if len(findings.methods) == 1:
        return (
            "There is no control: no losses from before unlearning were given. Without one, "
            "finding nothing may only mean that the model never learnt the decoys."
        )
    outcome = (
        "It should fail, and did: the model had learnt the decoys."
        if findings.methods[0].verdict == "failed"
        else "It did not fail, so the model may never have learnt the decoys, and finding nothing "
        "after unlearning would mean little."
    )
    return f"{explanations.THE_CONTROL} {outcome}"


def seal(findings: DecoyFindings) -> str:
    checked = (
        "It matches the hash that was given to the audit."
        if findings.seal.confirmed
        else "The audit was given no record of its hash."
    )
    return (
        f"The seal is whole. {checked} Compare the hash with the one lodged before training: only "
        "that shows that the coins and the tolerance were not changed afterwards."
    )


def decoy_remarks(findings: DecoyFindings) -> list[str]:
    return [decoy_control(findings), DECOY_SCOPE, seal(findings)]


def score_remarks(findings: ScoreFindings) -> list[str]:
    return [control(findings) if findings.methods[-1].has_bound else VOID, ORIGIN]
