"""When a request is due under Article 12(3) GDPR, and where it stands on a given day."""

from calendar import monthrange
from datetime import date

from reports.findings import RequestState


def due_date(received: date) -> date:
    """The same day of the next month, or its last day if it has none such."""
    year, month = divmod(received.year * 12 + received.month, 12)
    return date(year, month + 1, min(received.day, monthrange(year, month + 1)[1]))


def state(due: date, today: date, waiting: int, cleared: int, withdrawn: int) -> RequestState:
    if waiting:
        return "overdue" if today > due else "due"
    return "served" if cleared else "withdrawn" if withdrawn else "no_data"
