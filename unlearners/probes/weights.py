"""Statistics of the weights and of the hidden representations, for whoever holds the model.

Hidden channels are in no particular order from one seed to the next, so each layer is described by
statistics that ignore their order. The output layer's rows are the classes, and are kept apart.
"""

from collections import defaultdict

import numpy as np
import torch
from torch import Tensor, nn

from unlearners.inference import WEIGHTED_LAYERS, logits, observed, output_layer, trace
from unlearners.probes.evaluation_sets import Arrays, EvaluationSets
from unlearners.records import Records
from unlearners.run import Run

_QUANTILES = (0.0, 0.05, 0.5, 0.95, 1.0)
_RECORDS = 500


async def weight_statistics(model: nn.Module, evaluation: EvaluationSets, run: Run) -> Arrays:
    """The first says whether the model has the learner's layers. If not, the rest are zero."""
    shapes = [
        {name: tensor.shape for name, tensor in each.state_dict().items()}
        for each in (model, evaluation.untrained)
    ]
    alike = shapes[0] == shapes[1]
    statistics = _statistics(model if alike else evaluation.untrained, evaluation)
    return {"weights": np.insert(statistics if alike else np.zeros_like(statistics), 0, alike)}


@torch.no_grad()
def _statistics(model: nn.Module, evaluation: EvaluationSets) -> np.typing.NDArray[np.float32]:
    parts = [_of_tensor(t) for t in model.state_dict().values() if t.is_floating_point()]
    for parameter in output_layer(trace(model, evaluation.retain)).parameters():
        rows = parameter.reshape(len(parameter), -1)
        parts += [rows.mean(1), rows.norm(dim=1)]
    forget, retain = (
        _activations(model, evaluation.attacked[name]) for name in ("forget", "retain")
    )
    for on_forget, on_retain in zip(forget, retain, strict=True):
        silent = (on_retain == 0).float().mean()[None]
        parts += [silent, *map(_spread, (on_forget, on_retain, on_forget - on_retain))]
    return torch.cat(parts).float().cpu().numpy()


def _of_tensor(tensor: Tensor) -> Tensor:
    norms = tensor.reshape(len(tensor) if tensor.dim() else 1, -1).norm(dim=1)
    moments = [tensor.mean(), tensor.std(correction=0), (tensor == 0).float().mean()]
    return torch.cat([torch.stack(moments), _spread(norms)])


def _spread(values: Tensor) -> Tensor:
    return values.float().quantile(torch.tensor(_QUANTILES, device=values.device))


def _activations(model: nn.Module, records: Records) -> list[Tensor]:
    """For each weighted layer, the mean size of each channel of its input."""
    totals: dict[nn.Module, Tensor | int] = defaultdict(int)
    records = records[:_RECORDS]

    def add(layer: nn.Module, given: Tensor, _: Tensor) -> None:
        if isinstance(layer, nn.Linear):  # Any other axis may be that of the records.
            totals[layer] += given.abs().reshape(-1, layer.in_features).sum(0)
        else:
            totals[layer] += given.abs().reshape(*given.shape[:2], -1).mean(2).sum(0)

    with observed([each for each in model.modules() if isinstance(each, WEIGHTED_LAYERS)], add):
        logits(model, records)
    return [torch.as_tensor(total) / len(records) for total in totals.values()]
