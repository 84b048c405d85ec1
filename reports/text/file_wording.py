"""What the verdict on one model file says, for the PDF and the terminal alike."""

from reports.findings import Certificate, Ranks
from reports.text import formats

RECEIPTS = {
    "matches": "A receipt says that this method made this file for this request. The operator’s "
    "key authenticates it, so only a holder of that key could have forged it.",
    "undeclared_weights": "The receipt says that this file was made from undeclared weights.",
    "edited": "The receipt was changed after it was written, so it shows nothing.",
    "unauthenticated": "The receipt, or the one that it rests on, is of the first format. Anyone "
    "could have written it, so it gives no proof.",
    "differs": "The receipt does not match this file, method and request, so it shows nothing.",
    "absent": "There is no receipt, so only the sender’s word says how this file was made.",
}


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
