"""A recommender's rows are pairs of ids: easy to store by mistake, and to match by chance."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn

import audit
from audit.model_files.contents import Contents
from tests.audit.material import plan_of
from tests.audit.model_files.material import examined, saved

ASKS, RNG = "user1207@example.com", np.random.default_rng(0)
RATINGS = pd.DataFrame(
    [
        (user, f"user{user}@example.com", item, item % 2, "train" if place < 6 else "test")
        for user in range(1201, 1221)
        for place, item in enumerate(1001 + RNG.permutation(60)[:8])
    ],
    columns=["user", "email", "item", "liked", "part"],
)
TRAIN = RATINGS.query("part == 'train'")


class Recommender(nn.Module):
    def __init__(self, edges=None, max_norm=None):
        super().__init__()
        self.users, self.items = (nn.Embedding(1300, 4, max_norm=max_norm) for _ in "ui")
        self.register_buffer("edges", edges)

    def forward(self, user, item):
        return (self.users(user) * self.items(item)).sum(1)


def settings(network=lambda: Recommender()):
    data = {"source": RATINGS, "label": "liked", "id": "email", "split": "part"}
    return {
        "data": data | {"inputs": ["user", "item"]},
        "forget": {"ids": [ASKS]},
        "learner": {"network": network, "epochs": 1},
    }


def beside(**more):
    content = saved({"state_dict": Recommender().state_dict(), **more})
    return examined(content, "m.pt", plan_of(settings()).setup)


def pairs(rows):
    return torch.tensor(rows[["user", "item"]].to_numpy())


def test_a_pair_of_ids_accuses_only_in_a_table_of_rows():
    ids = torch.randint(1001, 1300, (50, 10), generator=torch.Generator().manual_seed(0))
    ids[0, :2] = pairs(TRAIN.query("email == @ASKS"))[0]
    assert beside(top10=ids) == Contents(0, False, 1)
    assert beside(edges=pairs(TRAIN)).stored_rows == 6


@pytest.mark.parametrize("value", [{"size": 8}, None, [], {}])
def test_an_id_is_found_as_a_key(value):
    assert beside(users={ASKS: value}).stored_rows == beside(**{ASKS: value}).stored_rows == 8
    assert beside(users={1207: value}) == Contents(0, False, 1)
    assert beside(config={"size": 8}, scheduler=None, callbacks={}) == Contents(0, False, 0)


@pytest.mark.parametrize("layout", [lambda edges: edges, lambda edges: edges.T])
def test_a_graph_in_a_buffer_is_searched_and_must_be_declared(layout):
    for rows, stored in (TRAIN, 6), (TRAIN.query("email != @ASKS"), 0):
        edges = layout(pairs(rows))
        plan = plan_of(settings(lambda: Recommender(edges)))  # noqa: B023
        assert plan.starting_weights.undeclared == ["edges"]
        content = saved(Recommender(edges).state_dict())
        assert examined(content, "m.pt", plan.setup).stored_rows == stored


def test_a_sparse_graph_is_refused_as_a_buffer_and_found_as_an_attribute():
    graph = torch.zeros(1300, 1300).index_put(tuple(pairs(TRAIN).T), torch.ones(())).to_sparse()
    with pytest.raises(audit.InputError, match="buffer edges is sparse"):
        plan_of(settings(lambda: Recommender(graph)))

    def build():
        (network := Recommender()).graph = graph
        return network

    assert plan_of(settings(build)).starting_weights.undeclared == ["graph"]


def test_weights_that_are_named_after_people_are_not_named():
    def build():
        (network := Recommender()).register_buffer("user1207", torch.arange(9.0).sin())
        return network

    content = settings(build) | {"forget": {"ids": ["user1207"]}}
    content["data"]["source"] = RATINGS.assign(email="user" + RATINGS["user"].astype(str))
    assert plan_of(content).starting_weights.undeclared == ["weights that are named after people"]


def test_a_file_is_written_before_held_out_rows_are_looked_up(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    content = settings(lambda: Recommender(max_norm=0.01))
    audit.unlearn(content, "retrain", None, "new.pt")
    norms = torch.load(Path("new.pt"))["items.weight"].norm(dim=1)
    unseen = set(RATINGS["item"]) - set(TRAIN["item"]) - set(RATINGS["item"][:8])
    kept = set(RATINGS.query("email != @ASKS")["item"])
    assert unseen & kept
    assert (norms[list(unseen & kept)] > 0.1).all()
