"""Weights that a user's learner did not draw from its seed, and whether they are declared.

Retraining from such weights forgets nothing that they hold. This finds mistakes, not deceit: the
limits are in docs/own-model.md.
"""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

from audit.common.errors import Faults, listed
from audit.config.settings import LearnerSettings
from audit.jobs.context import Setup
from audit.planning.ledger_state import LedgerState
from audit.planning.starting_weights import estimators, known_models, networks
from audit.planning.starting_weights.declared_files import DeclaredFiles
from audit.planning.starting_weights.file_watch import watching_files
from audit.planning.starting_weights.tally import Tally, matches
from reports.findings import StartingWeights
from unlearners.learners.estimator import EstimatorLearner
from unlearners.learners.own_network import OwnLearner
from unlearners.learners.pretrained.learner import PretrainedLearner


@dataclass(frozen=True)
class Inspection:
    weights: StartingWeights
    reloads_a_file: bool = False
    """Whether every run writes one path and reads it again, so that runs must not overlap."""


def inspect_learner(
    settings: LearnerSettings,
    setup: Setup,
    base: Path,
    ledger: LedgerState | None,
    model: Path | None,
) -> Inspection:
    """Builds twice, and tries any code that trains on a few rows. Files are left as they were.

    `model` is the one to unlearn from, or to judge.
    """
    learner, declared = setup.learner, DeclaredFiles.of(settings.starts_from, base)
    if isinstance(learner, PretrainedLearner):
        return Inspection(known_models.of_base(learner.front.base, declared, setup, ledger, model))
    if "stackable" in learner.capabilities:
        return Inspection(StartingWeights())
    known_models.refuse_known_models(declared, setup, ledger)
    with watching_files() as watch, _quiet():
        tally = Tally(declared, settings.fixed, watch)
        if isinstance(learner, OwnLearner):
            networks.in_builds(tally, learner, setup.request.retain)
            networks.in_loop(tally, learner, setup.request.retain)
        elif isinstance(learner, EstimatorLearner):
            estimators.in_estimator(tally, learner, setup.request.retain)
    Faults(
        f"learner.fixed: nothing is named {pattern!r}; remove it, or choose from "
        f"{listed(tally.undeclared or tally.names) or 'no names'}"
        for pattern in settings.fixed
        if not any(matches(name, pattern) for name in tally.names)
    ).raise_any()
    files = sorted(_shown(path, base) for path in watch.read if path not in declared)
    undeclared = list(dict.fromkeys(tally.undeclared + files))
    fixed = list(dict.fromkeys(tally.fixed))
    weights = StartingWeights(files=declared.sha256, fixed=fixed, undeclared=undeclared)
    return Inspection(weights, max(watch.reloaded.values(), default=0) > 1)


def _shown(path: Path, base: Path) -> str:
    return str(path.relative_to(base.resolve()) if path.is_relative_to(base.resolve()) else path)


@contextmanager
def _quiet() -> Iterator[None]:
    """What a loop prints about a trial would be taken for real training."""
    sink = io.StringIO()
    with redirect_stdout(sink), redirect_stderr(sink), warnings.catch_warnings(action="ignore"):
        yield
