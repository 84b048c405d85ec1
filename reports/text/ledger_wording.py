"""What a certificate and the register say of the ledger."""

from reports.findings import BeforeAfter, LedgerFacts
from reports.text import formats

_ERROR_RATE = 0.05


def people(count: int) -> str:
    return formats.counted(count, "person", "people")


def premises(facts: LedgerFacts, is_replay: bool) -> list[tuple[str, str]]:
    found = []
    if facts.rechecked and not is_replay:  # A replay's page counts them apart.
        text = f"The count includes {people(facts.rechecked)} served before, now checked again."
        found.append(("Earlier requests.", text))
    if facts.returned:
        found.append(("Erased rows are back.", returned(facts.returned)))
    if facts.asked_since:
        text = (
            f"The ledger recorded this very file before {people(facts.asked_since)} asked. If it "
            "came from a backup, replace it with a model that is trained without them."
        )
        found.append(("An older model.", text))
    if facts.in_a_row:
        text = (
            f"This is unlearning number {facts.in_a_row} since the model was trained. The tests "
            "repeat every step, and compare with training without everyone so far. Their "
            "confidence is raised, so that the error rate holds over all audits of this row."
        )
        found.append(("Unlearned in a row.", text))
    if facts.releases > 1:
        text = f"The guarantee is the sum over {facts.releases} models from the same training."
        found.append(("Budgets add up.", text))
    if facts.before_after:
        found.append(("Keep the earlier model private.", before_after(facts.before_after)))
    return found


def returned(count: int) -> str:
    return (
        f"The table again has rows of {people(count)} whose rows had been erased, as happens when "
        "a backup is restored. Erase them again."
    )


def is_shown(found: BeforeAfter) -> bool:
    return found.p_value <= _ERROR_RATE


def before_after(found: BeforeAfter) -> str:
    chance = "more than chance explains" if is_shown(found) else "which chance could explain"
    return (
        "Whoever holds both this model and the one before can compare them. Given one person who "
        f"asked and one who did not, our attacker picked the right one {found.with_both:.0%} of "
        f"the time, {chance}; with this model alone, {found.with_new_alone:.0%}; guessing gives "
        "50%. No way of unlearning prevents this, and it is no part of the verdict."
    )
