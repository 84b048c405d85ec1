"""Networks with integer or several inputs, several outputs, and layers of every kind."""

from collections import namedtuple

import numpy as np
import pytest
import torch
from torch import nn

from tests.unlearners.material import noise, run, split
from unlearners import METHODS, Custom, Records, complete, train, unlearn
from unlearners.inference import logits
from unlearners.learners.adapters import Input, Signature
from unlearners.learners.base import Unusable
from unlearners.learners.own_network import OwnLearner
from unlearners.methods.fisher.information import fisher_sums
from unlearners.probes import probe
from unlearners.probes.evaluation_sets import EvaluationSets

TOKENS = Records.of(np.random.default_rng(0).integers(0, 7, (30, 4)), np.arange(30) % 3)
Pair = namedtuple("Pair", "features scores")


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.words, self.memory = nn.Embedding(7, 4), nn.LSTM(4, 5, batch_first=True)
        self.head = nn.Linear(5, 3)

    def forward(self, tokens):
        return self.head(self.memory(self.words(tokens))[0][:, -1])


class Attending(nn.Module):
    def __init__(self):
        super().__init__()
        layer = nn.TransformerEncoderLayer(4, 2, 8, batch_first=True)
        self.words, self.encoder = nn.Embedding(7, 4), nn.TransformerEncoder(layer, 1)
        self.head = nn.Linear(4, 3)

    def forward(self, tokens):
        padding = (torch.arange(4) == 3).expand(len(tokens), 4)
        hidden = self.encoder(self.words(tokens), src_key_padding_mask=padding)
        return {"hidden": hidden, "logits": self.head(hidden[:, 0])}


class Bag(nn.Module):
    """Sparse gradients, and no linear layer."""

    def __init__(self):
        super().__init__()
        self.words = nn.Embedding(7, 3, sparse=True)

    def forward(self, tokens):
        return self.words(tokens).sum(1)


class Returning(nn.Linear):
    def __init__(self, pack):
        super().__init__(4, 3)
        self.pack = pack

    def forward(self, rows):
        return self.pack(super().forward(rows))


def learner_of(build, **settings):
    return OwnLearner(network="own", builder=lambda *_: build(), epochs=1, **settings)


@pytest.mark.parametrize("build", [Recurrent, Attending, Bag])
def test_every_method_serves_the_network_or_refuses_beforehand(build):
    learner, request = learner_of(build, optimiser="adamw"), split(TOKENS, 3, 8)
    model, served = train(learner, request.retain, run()), set()
    for name, kind in METHODS.items():
        if not kind().refusals(learner, model, request):
            assert np.isfinite(
                logits(unlearn(kind(), model, request, learner, run()), TOKENS)
            ).all()
            served.add(name)
    assert set(METHODS) - served <= {"pruning", "sisa", "dp_sgd", "newton", "noisy_finetune"}
    sets = {"forget": request.forget, "retain": request.retain, "test": request.validation}
    evaluation = EvaluationSets(learner, model, request.retain, request.validation, sets)
    assert np.isfinite(complete([probe(model, evaluation, "weights", run())])[0]["weights"]).all()


@pytest.mark.parametrize("build", [Recurrent, Attending, Bag])
def test_the_fisher_information_is_that_of_a_plain_loop(build):
    model, records = learner_of(build).build(TOKENS, run().rng), TOKENS[:3]
    expected = {name: torch.zeros_like(each) for name, each in model.named_parameters()}
    for inputs, _ in records.chunks(1):
        for log_p in model(inputs).log_softmax(1)[0]:
            found = torch.autograd.grad(log_p, list(model.parameters()), retain_graph=True)
            for total, gradient in zip(expected.values(), found, strict=True):
                total += log_p.detach().exp() * gradient.to_dense().square()
    torch.testing.assert_close(fisher_sums(model, records), expected, atol=1e-5, rtol=1e-3)


@pytest.mark.parametrize(
    ("pack", "output"),
    [
        (lambda z: {"other": -z, "logits": z}, None),
        (lambda z: (z[:, :2], z), None),
        (lambda z: Pair(z.sum(), z), None),
        (lambda z: (-z, z), 1),
        (lambda z: {"a": -z, "b": z}, "b"),
    ],
)
def test_the_predictions_are_found_among_the_outputs(pack, output):
    learner, records = learner_of(lambda: Returning(pack), output=output), noise(6, (4,), 3)
    model = train(learner, records, run())
    expected = nn.Linear.forward(learner.unwrap(model), records.all_inputs)
    np.testing.assert_allclose(logits(model, records), expected.detach())


def test_two_outputs_that_could_be_the_predictions_are_not_guessed_between():
    with pytest.raises(Unusable, match=r"1 of shape \(6, 3\).*learner\.output"):
        learner_of(lambda: Returning(lambda z: (z, -z))).build(noise(6, (4,), 3), run().rng)


def test_fractions_are_never_cut_to_integers():
    with pytest.raises(RuntimeError, match="indices"):
        learner_of(Bag).build(Records.of(TOKENS.all_inputs + 0.5, TOKENS.all_labels), run().rng)


def test_a_sequence_is_given_without_the_channel_of_an_image():
    class Reader(nn.GRU):
        def forward(self, steps):
            return super().forward(steps)[0][:, -1]

    records = noise(6, (1, 5, 2), 3)
    learner = learner_of(lambda: Reader(2, 3, batch_first=True), probabilities=False)
    assert logits(train(learner, records, run()), records).shape == (6, 3)
    assert next(iter(learner.make_loader(records, 4, False)))[0].shape == (4, 5, 2)


@pytest.mark.parametrize("by_name", [False, True])
def test_a_loader_gives_what_the_network_takes(by_name):
    class Two(Bag):
        def forward(self, word, rest):
            return self.words(word) + rest

    inputs = (
        Input(name="word", shape=(), is_integer=True),
        Input(name="rest", shape=(3,), is_integer=False),
    )
    learner = learner_of(Two, signature=Signature(inputs=inputs, by_name=by_name))
    model, loader = learner.build(TOKENS, run().rng), learner.make_loader(TOKENS, 30, False)
    (given, labels), network = next(iter(loader)), learner.unwrap(model)
    outputs = network(**given) if by_name else network(*given)
    np.testing.assert_allclose(outputs.detach(), logits(model, TOKENS))
    assert labels.tolist() == loader.dataset.targets == [label for _, label in loader.dataset]
    assert type(loader.dataset[0][1]) is int


def test_batch_norm_uses_its_running_statistics_on_one_row():
    def one_pass(net, retain, forget, validation):
        net.train()(next(iter(forget))[0]).sum().backward()
        assert net[1].training

    learner = learner_of(lambda: nn.Sequential(nn.Linear(4, 5), nn.BatchNorm1d(5), nn.Linear(5, 3)))
    request = split(noise(20, (4,), 3), 1, 4)
    model = train(learner, request.retain, run())
    for method in (Custom(function=one_pass), METHODS["gradient_ascent"]()):
        after = unlearn(method, model, request, learner, run())
        assert torch.equal(after[1].running_var, model[1].running_var)
        assert not after[1]._forward_pre_hooks
    assert not torch.equal(after[0].weight, model[0].weight)
