"""The loop that the field's code uses: a DataLoader, eager float32, one model after another."""

from copy import deepcopy

import numpy as np
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from audit.jobs.context import Setup
from unlearners import Learner, Records
from unlearners.inference import correct, logits
from unlearners.training.schedule import cosine


def train_and_test(setup: Setup, seed: int) -> float:
    """The same network, recipe and data as ours. The inputs are scaled once, beforehand."""
    learner = setup.learner
    model = learner.build(setup.train, np.random.default_rng(seed))
    torch.manual_seed(seed)
    loaders = [_loader(model, share, learner) for share in learner.shares(setup.train)]
    network = model.get_submodule("network")
    if learner.federated:
        _federated(network, loaders, learner)
    else:
        optimiser = _optimiser(network, learner, learner.learning_rate)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, learner.epochs)
        for _ in range(learner.epochs):
            _epoch(network, loaders[0], optimiser)
            schedule.step()
    test = setup.evaluation.test
    return float(correct(logits(model, test), test.labels).mean())


def _loader(model: nn.Module, records: Records, learner: Learner) -> DataLoader:
    inputs, labels = next(records.chunks(len(records)))
    dataset = TensorDataset(model.get_submodule("scaler")(inputs).cpu(), labels.cpu())
    return DataLoader(dataset, learner.batch_size, shuffle=True)


def _optimiser(network: nn.Module, learner: Learner, rate: float) -> torch.optim.SGD:
    return torch.optim.SGD(
        network.parameters(), rate, learner.momentum, weight_decay=learner.weight_decay
    )


def _epoch(network: nn.Module, loader: DataLoader, optimiser: torch.optim.SGD) -> None:
    network.train()
    device = next(network.parameters()).device
    for inputs, labels in loader:
        optimiser.zero_grad()
        nn.functional.cross_entropy(network(inputs.to(device)), labels.to(device)).backward()
        optimiser.step()


def _federated(network: nn.Module, loaders: list[DataLoader], learner: Learner) -> None:
    sizes = [len(loader.dataset) for loader in loaders]
    for rate in cosine(learner.learning_rate, learner.length):
        states = []
        for loader in loaders:
            local = deepcopy(network)
            _epoch(local, loader, _optimiser(local, learner, rate))
            states.append(local.state_dict())
        network.load_state_dict(
            {
                name: sum(n * each[name] for n, each in zip(sizes, states, strict=True))
                / sum(sizes)
                for name in states[0]
            }
        )


def fisher_by_loop(model: nn.Module, records: Records) -> dict[str, torch.Tensor]:
    sums = {name: torch.zeros_like(each) for name, each in model.eval().named_parameters()}
    for example, _ in records.chunks(1):
        for log_p in model(example)[0].log_softmax(0):
            gradients = torch.autograd.grad(log_p, list(model.parameters()), retain_graph=True)
            for total, gradient in zip(sums.values(), gradients, strict=True):
                total += log_p.detach().exp() * gradient**2
    return sums
