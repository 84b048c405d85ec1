"""What a certificate says of the ledger under which it was issued."""

from reports.findings.terms import Part


class BeforeAfter(Part):
    """What an attacker gains from this model and the one before it. It decides no verdict."""

    earlier_sha256: str
    people: int
    """Who asked in between, and whose rows could be tried."""
    others: int
    """Who stayed, for comparison."""
    with_both: float
    """Of pairs of one who asked and one who stayed, the share in which the attacker picks rightly
    by the change in their loss. Guessing gives a half."""
    with_new_alone: float
    """Likewise by their loss under this model."""
    p_value: float
    """Of `with_both`, if those who asked were like the others."""


class LedgerFacts(Part):
    rechecked: int
    """Of the requested people, those whom an earlier certificate had cleared."""
    returned: int
    """People whose rows had been erased, and are in the table again."""
    asked_since: int
    """People who asked after the ledger first recorded this very file."""
    in_a_row: int
    """How often the model has been unlearned since it was trained; 0 if it was trained anew."""
    releases: int
    """The models, this one among them, whose proven or declared ε were added up."""
    before_after: BeforeAfter | None
