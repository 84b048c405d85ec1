"""The stored results of a group of models that were made in the same way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attacks import Outputs
from reports.findings import Channels, Checkpoint, Cost, TaskSummary

JobResult = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Group:
    outputs: Outputs
    utility: NDArray[np.float64]
    """[runs, the task's metrics]."""
    by_record: NDArray[Any]
    """[runs, test records]."""

    @classmethod
    def join(
        cls, blocks: Sequence[JobResult], runs: int, labels: Mapping[str, NDArray[np.int64]]
    ) -> "Group":
        arrays = {
            name: np.concatenate([block[f"probe/{name}"] for block in blocks])[:runs]
            for name in under("probe/", blocks[0])
        }
        utility, by_record = arrays.pop("utility"), arrays.pop("by_record")
        return cls(Outputs(arrays, labels), utility, by_record)

    def means(self, task: TaskSummary) -> dict[str, float | None]:
        means = map(_or_none, self.utility.mean(axis=0))
        return {metric.name: mean for metric, mean in zip(task.metrics, means, strict=True)}

    @property
    def diverged(self) -> int:
        """Runs with NaN or +∞ among their logits. −∞ is a probability of zero, and no fault."""
        logits = (self.outputs.arrays[name] for name in ("forget", "retain", "test"))
        return int(np.any([~(each < np.inf).all(axis=(1, 2)) for each in logits], axis=0).sum())


def gated(utility: NDArray[np.float64], task: TaskSummary) -> NDArray[np.float64]:
    """Of [runs, metrics], the metric that gates a verdict."""
    return utility[:, [metric.name for metric in task.metrics].index(task.gate)]


def aligned(worlds: list[Outputs]) -> list[Outputs]:
    """Methods that train another network have other weight statistics: pad all to one length."""
    if "weights" not in worlds[0].arrays:
        return worlds
    statistics = [world.arrays["weights"] for world in worlds]
    length = max(each.shape[1] for each in statistics)
    padded = (np.pad(each, ((0, 0), (0, length - each.shape[1]))) for each in statistics)
    return [
        replace(world, arrays={**world.arrays, "weights": each})
        for world, each in zip(worlds, padded, strict=True)
    ]


def cost(blocks: Sequence[JobResult], federated: bool) -> Cost:
    by_block = np.array([block["cost"].mean(axis=0) for block in blocks])
    seconds, rounds, sent = by_block.mean(axis=0)
    return Cost(
        seconds=seconds,
        seconds_range=(by_block[:, 0].min(), by_block[:, 0].max()),
        rounds=rounds if federated else None,
        megabytes=sent / 1e6 if federated else None,
    )


def course(block: JobResult) -> list[Checkpoint]:
    """In order of time. A run that stopped at its target counts on with its last accuracy."""
    checkpoints = []
    for stage, rows in under("stage/", block).items():
        indices = [rows[rows[:, 0] == index] for index in np.unique(rows[:, 0])]
        for rounds in np.unique(rows[:, 1]):
            latest = [index[np.searchsorted(index[:, 1], rounds, "right") - 1] for index in indices]
            *_, forgotten, retained = np.mean(latest, axis=0)
            checkpoints.append(
                Checkpoint(
                    stage=stage,
                    rounds=int(rounds),
                    forgotten_classes=_or_none(forgotten),
                    retained_classes=retained,
                )
            )
    return sorted(checkpoints, key=lambda checkpoint: checkpoint.rounds)


def channels(block: JobResult) -> Channels | None:
    notes = under("note/", block)
    if not np.isfinite(notes.get("channel_scores", np.nan)).all():
        return None
    return Channels(
        scores=notes["channel_scores"].tolist(),
        pruned=notes["channels_pruned"].astype(bool).tolist(),
        layer_widths=notes["layer_widths"].astype(int).tolist(),
    )


def under(prefix: str, block: JobResult) -> dict[str, NDArray[Any]]:
    return {
        name.removeprefix(prefix): block[name] for name in sorted(block) if name.startswith(prefix)
    }


def _or_none(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
