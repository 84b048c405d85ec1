"""A stranger's ResNet-20, pruned through the public interface."""

from pathlib import Path

import numpy as np
import torch

from audit.config.settings import DataSettings
from audit.data.load import read_source
from unlearners import Learner, Pruning, Records, Request, Run, unlearn
from unlearners.networks import NETWORKS
from unlearners.probes.outputs import held_out_utility

IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def prune(source: dict, checkpoint: Path) -> list[dict]:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    data = read_source(DataSettings(**source), Path.cwd())
    mean, deviation = np.float32([IMAGENET_MEAN, IMAGENET_DEVIATION])[..., None, None]
    inputs = (data.inputs / np.float32(255) - mean) / deviation
    records = Records.of(inputs, data.targets, device=device)
    request, test = Request.for_classes(records[~data.held_out], [9]), records[data.held_out]
    state = torch.load(checkpoint, "cpu", weights_only=True)["state_dict"]
    model = NETWORKS["resnet20"].build(records.shape, records.classes).to(device)
    model.load_state_dict({name.removeprefix("module."): each for name, each in state.items()})
    models = {"raw": model}
    for selection in ("tf_idf", "random"):
        method = Pruning(ratio=0.05, epochs=0, selection=selection)
        models[selection] = unlearn(
            method, model, request, Learner(), Run(np.random.default_rng(0))
        )
    accuracies = {
        name: tuple(held_out_utility(each, test, request.retain).values())
        for name, each in models.items()
    }
    return [
        {"model": name, "forgotten": f"{forgotten:.2%}", "retained": f"{retained:.2%}"}
        for name, (_, retained, forgotten) in accuracies.items()
    ]
