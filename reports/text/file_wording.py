"""What the verdict on one model file says, for the PDF and the terminal alike."""

from reports.findings import Certificate, Findings, PersonOutcome, Ranks
from reports.text import formats, person_wording

RECEIPTS = {
    "matches": "A receipt says that this method made this file for this request. The operator’s "
    "key authenticates it, so only a holder of that key could have forged it.",
    "undeclared_weights": "The receipt says that this file was made from undeclared weights.",
    "edited": "The receipt was changed after it was written, so it shows nothing.",
    "unauthenticated": "The receipt, or the one that it rests on, is of the first format. Anyone "
    "could have written it, so it gives no proof.",
    "differs": "The receipt does not match this file, method and request, so it shows nothing.",
    "not_replayed": "A replay with the receipt’s seed does not give this file, so the receipt "
    "gives no proof.",
    "needs_replay": "The receipt matches, but does not show what else the operator’s code read. "
    "Only a replay gives a proof.",
    "absent": "There is no receipt, so only the sender’s word says how this file was made.",
}

OUTCOMES: dict[PersonOutcome, str] = {
    "absent": "Could have found their trace, and did not",
    "present": "Found their trace",
    "stands_out": "Found an answer unlike the references’, which may have another cause",
    "unclear": "Could have found their trace, and the file lies on neither side",
    "unseen": "Could not have found a trace of their own",
    "no_rows": "None: they have no training row to test",
    "unknown": "None: their id was never seen",
}


def asked(findings: Findings) -> str:
    request, people = findings.request, findings.certificate and findings.certificate.people
    rows = (
        f"{request.rows:,} of the {findings.data.train_rows:,} training rows of "
        f"{formats.quoted(findings.data.name)} are to be forgotten."
    )
    if request.people is None:
        who = "The data names no people, so each row counts as one."
    else:
        who = f"{person_wording.people(people.requested if people else request.people)}."
    if request.kind == "classes":
        who += f" The request is for {formats.counted(len(request.names), 'class', 'classes')}."
    elif request.kind == "clients":
        who += " The request is for all that some clients hold."
    return f"{rows} {who}" if request.people is None else f"{who} {rows}"


def done(findings: Findings, certificate: Certificate) -> str:
    each = ", for the request as a whole and person by person" if certificate.people else ""
    receipt = " Its receipt was checked." if certificate.receipt != "absent" else ""
    return (
        f"The file is said to have been made by {formats.quoted(findings.methods[-1].name)}. It "
        f"was compared with models trained with and without the data{each}.{receipt}"
    )


def stored_rows(certificate: Certificate) -> str:
    if count := certificate.stored_rows:
        return (
            f"The file still stores {formats.counted(count, 'forgotten row')}, whole or as a "
            "category that no other row has."
        )
    if certificate.fitted_on_request:
        return "No forgotten row was found as such, but the file holds statistics of them."
    if certificate.unjudged:
        return "No forgotten row was found, but the file holds more than the tested model."
    return (
        "No forgotten row was found stored in the file. Weights can remember a row without "
        "storing it."
    )


def rank_tests(ranks: Ranks) -> list[tuple[str, str, str]]:
    """Each test, its p-value, and the error that it is the chance of."""
    return [
        (
            "Stands out among the references",
            formats.chance(ranks.among_references),
            "A reference model stands out this far, to either side",
        ),
        (
            "Stands out among the originals",
            formats.chance(ranks.among_originals),
            "A model that was never unlearned lies this far towards the references",
        ),
        (
            "Unlike the stated recipe",
            formats.chance(ranks.recipe),
            "A model of this recipe is this unusual on rows outside the request",
        ),
    ]
