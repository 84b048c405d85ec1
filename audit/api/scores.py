"""An audit of outputs alone, for someone who is not given the models."""

from pathlib import Path
from typing import get_args

import numpy as np

from audit.common import limits
from audit.common.errors import Faults, InputError, listed
from audit.common.files import Location, prepare, sha256_of
from audit.external import conditions
from audit.external.assessing import Pairs
from audit.external.independence import caveats
from audit.external.joining import joined
from audit.external.kinds import settled_kind
from audit.external.outputs import SubmittedModels, worlds
from audit.external.readers.load import read_labels, read_outputs
from audit.external.submission import ID, Submitted
from audit.publishing import output_folder
from audit.verdicts.evidence import Evidence
from reports.findings import CONTROL, ScoreFindings, ScoreKind, SentFile, Submission


def scores(
    unlearned: Location,
    retrained: Location,
    original: Location | None = None,
    *,
    out: Location,
    independent_runs: bool = False,
    kind: ScoreKind | None = None,
    labels: Location | None = None,
    id_column: str | None = None,
    name: str = "unlearned",
    epsilon: float = 1.0,
    delta: float = 1e-5,
    confidence: float = 0.95,
    seed: int = 0,
) -> ScoreFindings:
    """Audit files of outputs. Layouts and assumptions are in docs/outputs-only.md.

    Args:
        unlearned: The file of the unlearned models' outputs.
        retrained: Likewise, of models trained without the forgotten records.
        original: Likewise, before unlearning: the control. Nothing passes without it.
        out: The folder for the report, the findings and the evidence.
        independent_runs: The sender's word that every model comes from its own training run.
            Without it the verdict is inconclusive.
        kind: What the numbers are, where the files do not show it.
        labels: A file of the records' true classes.
        id_column: The column that names each record.
        name: The method's name in the report.
        epsilon: The tolerance.
        delta: The δ at which ε is bounded.
        confidence: The bound exceeds the true ε in at most `1 - confidence` of audits.
        seed: Shuffles the runs, which may be sorted. Choose it before seeing a result.

    Returns:
        The findings, as written to `out`.

    Raises:
        InputError: A file cannot be read, the files do not fit together, or a value is out of
            range.
    """
    conditions.check_name(name)
    given = {"unlearned": unlearned, "retrained": retrained, "original": original, "labels": labels}
    paths = {role: Path(path) for role, path in given.items() if path is not None}
    files = _read(paths, kind, id_column)
    kind, runs = settled_kind(files), min(len(file.values) for file in files[:2])
    criteria = conditions.criteria(epsilon, delta, confidence, runs, seed)
    groups, doubts = worlds(files, kind), caveats(files, kind, independent_runs)
    prepare(Path(out))

    pairs = _paired(groups, name, runs, seed)
    originals = pairs[0].models if original else None
    cases = [each.case(criteria, doubts, originals) for each in pairs]
    control = cases[0] if original else None
    submission = Submission(
        kind=kind,
        files=_described(paths, files),
        records={part: array.shape[1] for part, array in groups[0].outputs.arrays.items()},
        joined_by_id="id" in files[0].records,
        declared_independent=independent_runs,
    )
    plan = criteria.model_dump(), submission.model_dump()
    findings = ScoreFindings(
        criteria=criteria,
        submission=submission,
        retrained_accuracy=groups[1].accuracy,
        methods=[
            p.findings(case, control, originals) for p, case in zip(pairs, cases, strict=True)
        ],
        provenance=conditions.provenance(submission.files, *plan),
    )
    methods = [case.evidence for case in cases]
    evidence = Evidence(plan_sha256=findings.provenance.plan_sha256, methods=methods)
    output_folder.write(Path(out), findings, evidence)
    return findings


def _read(paths: dict[str, Path], kind: ScoreKind | None, id_column: str | None) -> list[Submitted]:
    if kind is not None and kind not in get_args(ScoreKind):
        raise InputError(f"kind = {kind!r}; use one of {listed(get_args(ScoreKind))}")
    id_names = [id_column] if id_column else ID
    faults, files, labels = Faults(), [], {}
    for role, path in paths.items():
        with faults.gathered():
            if role == "labels":
                labels[path] = read_labels(path, id_names)
            else:
                files.append(read_outputs(path, kind, id_names))
    faults.extend(
        f"{file.path} has outputs of shape {file.values.shape}; give 2 to {limits.RUNS:,} models "
        f"on at most {limits.FORGOTTEN_ROWS:,} records. One model alone shows nothing"
        for file in files
        if not 2 <= len(file.values) <= limits.RUNS or len(file.records) > limits.FORGOTTEN_ROWS
    )
    faults.raise_any()
    return joined(files, labels)


def _paired(groups: list[SubmittedModels], name: str, runs: int, seed: int) -> list[Pairs]:
    """The control first, if it was sent. It never gets more runs than the method."""
    generator = np.random.default_rng(seed)
    unlearned, retrained, *originals = (group.drawn(runs, generator) for group in groups)
    control = [
        Pairs(CONTROL, each, retrained[: len(each)], groups[2].accuracy, each) for each in originals
    ]
    return [*control, Pairs(name, unlearned, retrained, groups[0].accuracy, groups[0].outputs)]


def _described(paths: dict[str, Path], files: list[Submitted]) -> list[SentFile]:
    models = [len(file.values) for file in files] + [0]
    return [
        SentFile(role=role, name=path.name, sha256=sha256_of(path), models=count)
        for (role, path), count in zip(paths.items(), models, strict=False)
    ]
