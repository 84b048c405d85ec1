"""Federated averaging over simulated clients."""

from dataclasses import replace

from unlearners.federated import server
from unlearners.federated.client import Client
from unlearners.federated.federation import Federation
from unlearners.learners.base import BaseLearner, Goal
from unlearners.records import Records
from unlearners.run import Run
from unlearners.training.lockstep import together
from unlearners.training.phase import Phase
from unlearners.training.schedule import cosine
from unlearners.training.weights import Weights, size_in_bytes


async def fit_federated(
    recipe: BaseLearner, local: Phase, federation: Federation, run: Run, goal: Goal | None
) -> None:
    def phase(share: Records, start: Weights, rate: float, seed: int) -> Phase:
        batches = replace(local.batches, records=share, seed=seed)
        return replace(local, start=start, batches=batches, learning_rates=(rate,) * batches.steps)

    model, weights = local.architecture, local.start
    clients: list[server.Participant] = [
        Client(share, phase) for share in local.batches.records.by_client
    ]
    for done, rate in enumerate(cosine(recipe.learning_rate, recipe.length), start=1):
        chosen = server.select(clients, federation.participants, run.rng)
        updates = await together([client.train(weights, rate, run.seed()) for client in chosen])
        weights = server.average(weights, updates)
        run.rounds += 1
        run.bytes += 2 * len(chosen) * size_in_bytes(weights)
        if goal or (run.watch and (recipe.length - done) % run.watch_every == 0):
            model.load_state_dict(weights)
            run.show("training", model)
            if goal and goal(model):
                return
    model.load_state_dict(weights)
