"""What an attacker is given: the arrays that probes read from a group of models."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from attacks.arrays import Array
from attacks.logits import derived


@dataclass(frozen=True)
class Outputs:
    """Named arrays with one row per model, in seed order.

    | Name | Shape | Content |
    |---|---|---|
    | `forget`, `retain`, `test` | [models, records, k] | Raw outputs, such as logits |
    | `weights` | [models, statistics] | Statistics of weights and hidden representations |
    | `recovered` | [models, records, k] | Outputs on `forget` after brief fine-tuning |
    | `<set>/<observation>` | [models, records, ...] | Optional: see `observed` |

    `weights` and `recovered` are present only where the attacker holds the weights. A diverged
    model's row holds NaN or infinities.
    """

    arrays: Mapping[str, NDArray[np.floating]]
    labels: Mapping[str, NDArray[np.integer]] = field(default_factory=dict)
    """The true class of each record, under the name of each array of logits."""

    def __len__(self) -> int:
        return len(next(iter(self.arrays.values())))

    def __getitem__(self, models: slice) -> "Outputs":
        return Outputs({name: array[models] for name, array in self.arrays.items()}, self.labels)

    def observed(self, name: str, observation: str) -> Array | None:
        """One observation of a set as [models, features], each row from its own model alone.

        | Observation | Meaning |
        |---|---|
        | `score` | Higher means better fitted; a classifier's is the margin |
        | `loss` | The negative log-likelihood of the target, up to a constant |
        | `prediction` | On the scale in which distances are taken |
        | `confidence`, `entropy`, `correct` | Of a prediction among classes |

        It is the stored one, or else follows from logits and labels. Raw outputs of unknown
        meaning stand for `score` and `prediction`. None where it cannot be had.
        """
        found = self.arrays.get(f"{name}/{observation}")
        if found is None and (raw := self.arrays.get(name)) is not None:
            if name in self.labels:
                found = derived(observation, _floats(raw), self.labels[name])
            elif observation in ("score", "prediction"):
                found = raw
        return None if found is None else _floats(found).reshape(len(found), found[:1].size)

    def of_records(self, name: str, mask: NDArray[np.bool_]) -> "Outputs":
        """With one set, its observations and its labels cut to some records."""
        arrays = {
            key: array[:, mask] if key.partition("/")[0] == name else array
            for key, array in self.arrays.items()
        }
        labels = {key: each[mask] if key == name else each for key, each in self.labels.items()}
        return Outputs(arrays, labels)


def _floats(array: Array) -> Array:
    return array.astype(np.result_type(array, np.float32), copy=False)
