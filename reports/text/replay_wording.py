"""What a replay did, and what its proof rests on."""

from reports.findings import Replay, ReplayCertificate, Verdict
from reports.findings.replay import Confinement, LikelyCause, Rows
from reports.text import formats

_HEADLINES: dict[Verdict, str] = {
    "proven": "This model file was made without the requested people: training without them gives "
    "this very model.",
    "passed": "This model file is, up to rounding, the one that training without the requested "
    "people gives. That is not a proof.",
    "failed": "This model file was made with people who asked to be erased.",
    "inconclusive": "This model file could not be certified.",
}
_STEPS: dict[Verdict, str] = {
    "proven": "Check that the file in use has this SHA-256, and withdraw every earlier model.",
    "passed": "Check that the file in use has this SHA-256. For a proof, certify it on the machine "
    "that trained it.",
    "failed": "Do not use this file. The operator’s private table says whom it holds. Train again "
    "without them, and certify the new file.",
    "inconclusive": "Do not rely on this file yet. Follow the remedy under “Why”.",
}
_CONFINEMENT: dict[Confinement, str] = {
    "built_in": "Checked: none of the operator’s own code ran.",
    "confined": "Checked: the system confined it to its code, installed libraries and declared "
    "files, with no network, and a probe from inside confirmed that.",
    "declared": "Declared by the operator, and not checked.",
    "with_data": "It has one: the function that gives the data works inside the replay too.",
    "none": "Neither checked nor declared.",
}
_CAUSES: dict[LikelyCause, str] = {
    "no_seed": "Two replays differ from one another, so the training pins no seed or its device is "
    "not repeatable. Pin every seed in the code, and train again.",
    "versions": "The file was written by other versions of the libraries. Certify it with those.",
    "other_table": "The table or the request has changed since the file was made. Certify it "
    "against the table of that day, or train again.",
    "rounding": "The difference is as small as another processor, device or number of threads "
    "makes. Certify the file on the machine that trained it.",
    "other_training": "Likely causes are a table that has changed since training; other seeds, "
    "settings, columns or rows than the audit file states; other versions, threads or device; or "
    "requested people who were left in.",
}
ROWS: dict[Rows, str] = {
    "stated_split": "those that the data’s own split names for training",
    "every_row": "all that remain in the table",
    "own_split": "the training side of a split that was drawn without the requested people",
    "simulated_clients": "those of the other simulated clients, as dealt before the request",
}


def headline(certificate: ReplayCertificate) -> str:
    if [(each.cause, each.detail) for each in certificate.reasons] == [("unknown_ids", "equal")]:
        return "This model file was made from this table. Not everyone who asked is known to it."
    return _HEADLINES[certificate.verdict]


def next_step(certificate: ReplayCertificate) -> str:
    return _STEPS[certificate.verdict]


def done(replay: Replay) -> str:
    if replay.outcome == "blocked":
        return "The training was to be run once more without them, and could not finish."
    return (
        "The training was run once more without them, and the result was compared with all that "
        "the file holds."
    )


def difference(replay: Replay) -> str | None:
    """Where and why the replay is not the file."""
    if replay.outcome == "blocked":
        return f"It stopped in {replay.blocked_at}." if replay.blocked_at else None
    if not (replay.first_difference and replay.likely_cause):
        return None
    tried = formats.counted(replay.people_tried, "person", "people")
    search = f" Putting back {tried}, one at a time, did not give the file either."
    return (
        "It does not give this file, and first differs in "
        f"{formats.quoted(replay.first_difference)}. {_CAUSES[replay.likely_cause]}"
        f"{search * bool(replay.people_tried)}"
    )


def premises(replay: Replay) -> list[tuple[str, str]]:
    """Each with how it was checked."""
    learns = {
        True: "Checked: other rows gave another model.",
        False: "It does not: other rows gave the same model.",
        None: _CONFINEMENT["built_in"] if replay.confinement == "built_in" else "Not checked.",
    }
    reach = _CONFINEMENT[replay.confinement]
    if replay.outcome == "blocked":
        reach = "Not shown: it reached for something else."
    if files := [formats.quoted(name) for name in replay.declared_files]:
        reach += f" It could read {formats.listed(files)}, whose content was not checked."
    unknown = formats.counted(replay.unknown_ids, "id")
    real = (
        f"Not shown for {unknown}." if replay.unknown_ids else "Checked: each was seen in the data."
    )
    return [
        ("The code learns from the rows that it is given.", learns[replay.learns_from_rows]),
        ("It has no other way to the people.", reach),
        ("The requested ids are real.", real),
        (
            "Nothing that remains was computed from them,",
            "as a column of averages or a tuned setting might be. This cannot be checked.",
        ),
    ]
