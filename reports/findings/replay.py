"""What training once more showed of one model file. docs/replay.md has the argument."""

from typing import Literal

from pydantic import Field, NonNegativeInt

from reports.findings.terms import Part

Outcome = Literal["equal", "put_back", "near", "differs", "blocked"]
"""Blocked: the code reached for something that the replay is not given."""

Confinement = Literal["built_in", "confined", "declared", "none", "with_data"]
"""Why the code had no other way to the people: it is ours or a library's, the system confined it,
or the operator says so. Or nothing shows that; or it had one, in the function of `data.source`."""

Rows = Literal["stated_split", "every_row", "own_split", "simulated_clients"]
"""Which retained rows the training got. Our own split is drawn without the requested people,
unless the request is for clients that the split itself made up."""

PutBack = Literal["everyone", "earlier", "one_request", "one_person"]

LikelyCause = Literal["no_seed", "versions", "other_table", "rounding", "other_training"]


class Call(Part):
    """All that the operator chooses, besides the code and its settings."""

    seed: NonNegativeInt | None
    """Of the global generators, before the code sets its own. Null: they were not seeded."""
    rows: Rows
    threads: int | None
    """Null: as many as the environment gives."""
    device: Literal["cpu", "cuda"]


class Replay(Part):
    outcome: Outcome
    call: Call
    train_rows: int
    trainings: int
    confinement: Confinement
    declared_files: dict[str, str] = Field(default_factory=dict)
    """The SHA-256 of each file, other than code and starting weights, that the code could read."""
    learns_from_rows: bool | None = None
    """Whether other rows gave another model. Null where that was not tried."""
    fields: int = 0
    """Tensors, arrays and values of the file that were compared."""
    first_difference: str | None = None
    likely_cause: LikelyCause | None = None
    put_back: PutBack | None = None
    """With whom a replay equals the file."""
    people_tried: int = 0
    """How many were put back, one at a time."""
    blocked_at: str | None = None
    """The line of the user's code."""
    earlier_people: int = 0
    """Of the requested people, those of requests that were served before."""
    unknown_ids: int = 0
    unjudged: int = 0
    """Parts of the file that a replay does not make."""
    own_columns: int = 0
    """Inputs of the model that stand for a category which only requested rows have."""
    stored_rows: int = 0
    fitted_on_request: bool = False
