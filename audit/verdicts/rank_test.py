"""One model against many seeds. The argument is in docs/certify.md."""

from math import ceil, exp, log

import numpy as np
from numpy.typing import NDArray

from attacks import Outputs, views
from attacks.scaling import RESOLUTION
from audit.bounds.bound import STEPS_PER_UNIT, round_down
from audit.metrics.diagnostics import finite_margins
from audit.verdicts.traces import Trace
from reports.findings import Position, Ranks

SHADOW_RUNS = 32
"""The last runs of each world only fit the statistics. The model is ranked among the others."""
_SHADOWS, _RANKED = slice(-SHADOW_RUNS, None), slice(-SHADOW_RUNS)


def rank_model(
    model: Outputs, references: Outputs, originals: Outputs, delta: float, confidence: float
) -> Ranks:
    """Their held-out records must be ones that the request does not touch."""
    trace = Trace.learnt(originals[_SHADOWS], references[_SHADOWS])
    own, centre = float(trace(model)[0]), float(np.median(trace.fit.held_out[1]))
    of_references, of_originals = trace(references[_RANKED]), trace(originals[_RANKED])
    position = _position(model, references, originals, float(trace.fit.held_out[1].std()))
    return Ranks(
        score=own,
        reference_scores=of_references.tolist(),
        original_scores=of_originals.tolist(),
        centre=centre,
        recipe=max(_strangeness(model, world) for world in (references, originals)),
        position=position,
        **placed(own, of_references, of_originals, centre, position, delta, confidence),
    )


def references_needed(epsilon: float, delta: float, confidence: float) -> int:
    """The fewest among which a rank can show more than `epsilon`."""
    return ceil(exp(epsilon + 1 / STEPS_PER_UNIT) / max(1 - confidence - delta, delta)) - 1


def placed(
    own: float,
    of_references: NDArray[np.float64],
    of_originals: NDArray[np.float64],
    centre: float,
    position: Position | None,
    delta: float,
    confidence: float,
) -> dict[str, float]:
    """The fields of `Ranks` that follow from the scores."""
    extremes = np.abs(np.append(own, of_references) - centre)
    if position:
        positions = np.append(position.value, position.reference_values)
        extremes = np.maximum(extremes, position.weight * positions)
    among_references = _p_value(extremes[0], extremes[1:])
    return {
        "among_references": among_references,
        "among_originals": _p_value(-own, -of_originals),
        "epsilon_lower": _epsilon(among_references, delta, confidence),
        "epsilon_ceiling": _epsilon(1 / (len(of_references) + 1), delta, confidence),
    }


def _p_value(own: float, others: NDArray[np.float64]) -> float:
    """Ties count against standing out."""
    return float((1 + (others >= own).sum()) / (1 + len(others)))


def _epsilon(p_value: float, delta: float, confidence: float) -> float:
    return round_down(log(max(1, (1 - confidence - delta) / p_value)))


def _strangeness(model: Outputs, world: Outputs) -> float:
    """A p-value for how far the model's answers on held-out records lie from the world's mean."""
    mean = views.predictions(world[_SHADOWS], "test").mean(axis=0)
    own, others = (
        np.square(views.predictions(each, "test") - mean).sum(axis=1)
        for each in (model, world[_RANKED])
    )
    return _p_value(own[0], others)


def _position(
    model: Outputs, references: Outputs, originals: Outputs, spread: float
) -> Position | None:
    """A recipe that only makes a model more or less sure of itself does not move it."""
    own, of_references, of_originals = map(_on_common_scale, (model, references, originals))
    trace = Trace.learnt(of_originals[_SHADOWS], of_references[_SHADOWS])
    held_out = trace.fit.held_out
    zero = held_out[1].mean()
    if not (unit := held_out[0].mean() - zero) > 0:
        return None
    value, values = ((trace(each) - zero) / unit for each in (own, of_references[_RANKED]))
    if (right := model.observed("forget", "correct")) is not None and not right.any():
        # How firmly a model rules out a class that it never saw depends on its recipe.
        value = np.minimum(value, 0.5)
    usual = of_references.arrays["test"]
    scatter = np.square(own.arrays["test"] - usual.mean(axis=0)).mean()
    widening = np.sqrt(max(1, scatter / max(usual.var(axis=0).mean(), RESOLUTION**2)))
    return Position(
        value=value[0],
        error=widening * values.std(ddof=1),
        reference_values=values.tolist(),
        weight=spread * unit / (held_out[1].std() or unit),
    )


def _on_common_scale(models: Outputs) -> Outputs:
    """Each model's margins, standardised by its own on the held-out records."""
    margins = {name: finite_margins(name, models)[0] for name in ("forget", "test")}
    centre, spread = (measure(margins["test"], axis=1)[:, None] for measure in (np.mean, np.std))
    spread[spread == 0] = 1
    return Outputs({name: (each - centre) / spread for name, each in margins.items()})
