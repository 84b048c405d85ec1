"""Fitted parts that a user's estimator, or function that fits one, does not get from its rows."""

from typing import Any

from audit.planning.fitters import Fitter
from audit.planning.starting_weights import fitted_parts
from audit.planning.starting_weights.file_watch import is_booster_file
from audit.planning.starting_weights.learnt_values import Learnt, learnt_values
from audit.planning.starting_weights.tally import Tally
from audit.planning.starting_weights.trial_rows import on_few_rows
from unlearners import Records, Run, complete
from unlearners.learners.estimator import EstimatorLearner


def in_estimator(tally: Tally, learner: EstimatorLearner, records: Records) -> None:
    """A library's own estimator learns from nothing but its rows and settings, so is not tried."""
    fitter: Any = learner.fit_one
    is_estimator = isinstance(fitter, Fitter)
    with tally.watch.call():
        recipe = fitter.estimator() if is_estimator else fitter.code.load()
    parts = list(fitted_parts.parts_of(recipe))
    if not is_estimator:
        parts += fitted_parts.parts_of(fitter.parameters, "parameters")
    for name, part in parts:
        tally.names.append(name)
        if path := fitted_parts.named_model_file(part):
            tally.watch.read.add(path)
        elif fitted_parts.holds_weights(part):
            tally.account_for(name, _is_in_files(tally, fitted_parts.arrays_of(part)))
    if not is_estimator or any(fitted_parts.is_users_code(part) for _, part in parts):
        _in_fits(tally, learner, records, "learner.estimator" if is_estimator else "learner.fit")


def _in_fits(tally: Tally, learner: EstimatorLearner, records: Records, setting: str) -> None:
    """What two fits on different rows both hold came from neither, however it got there."""
    learner = learner.model_copy(update={"source": None})  # Or both would get its held-out rows.

    def fit(rows: Records, run: Run) -> tuple[int, dict[bytes, Learnt]]:
        with tally.watch.call():
            model = complete([learner.train(rows, run)])[0]
        return len(rows), learnt_values(learner.unwrap(model), len(rows))

    known = {*tally.undeclared, *tally.fixed}
    one = on_few_rows(fit, records, 0)
    other = one and on_few_rows(fit, records, 1)
    if not (one and other):
        tally.undeclared.append(f"{setting} (it failed when it was tried)")
    elif one[0] + other[0] <= len(records):
        shared: dict[str, list[bytes]] = {}
        for name, content in (each for key, each in one[1].items() if key in other[1]):
            shared.setdefault(name, []).extend(content)
        tally.names += shared
        for name in (name for name in shared if name not in known):
            tally.account_for(name, _is_in_files(tally, shared[name]))


def _is_in_files(tally: Tally, arrays: list[bytes]) -> bool:
    """A booster has no arrays to look up, so a declared file of one, or one that was read, does."""
    declared = tally.declared
    if arrays:
        return declared.hold(arrays)
    was_read = any(path in declared for path in tally.watch.read)
    return was_read or any(map(is_booster_file, declared.paths.values()))
