"""A user's own networks, loops, estimators and data."""

import numpy as np
import pytest
import torch
from PIL import Image
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Perceptron
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import nn
from torch.utils.data import TensorDataset

import audit
from audit import InputError
from audit.jobs.lineage import Lineage
from examples.engineer import pipeline
from tests.audit.material import customers, digits_file, plan_of
from tests.unlearners.material import run
from unlearners import Custom, complete
from unlearners.inference import logits


def on_customers(learner, **audit):
    data = {"source": customers(), "label": "churned", "id": "customer"}
    return {"data": data, "forget": {"random": 8}, "learner": learner, "audit": audit}


class Looping(nn.Module):
    def __init__(self):
        super().__init__()
        self.step, self.last = nn.Linear(6, 6), nn.Linear(6, 2)

    def forward(self, inputs):
        return self.last(self.step(self.step(inputs).tanh()))


def outputs(content, seeds=(0, 1)):
    setup = plan_of(content).setup
    models = complete(setup.learner.train(setup.train, run(seed)) for seed in seeds)
    parts = setup.train, setup.evaluation.test
    answers = [np.vstack([logits(model, part) for part in parts]) for model in models]
    return answers, np.concatenate([part.labels for part in parts])


@pytest.mark.parametrize(
    "learner",
    [
        {"network": pipeline.network, "train": pipeline.train, "scale": True},
        {
            "network": lambda: nn.Sequential(nn.Linear(6, 1), nn.Sigmoid()),
            "scale": True,
            "epochs": 9,
        },
        {"estimator": pipeline.forest},
        {"estimator": "sklearn.ensemble.ExtraTreesClassifier", "parameters": {"n_estimators": 9}},
    ],
    ids=["own loop with one logit", "sigmoid", "pipeline", "bare classifier"],
)
def test_it_learns_a_table_and_we_hold_its_seeds(learner):
    (first, again, second), labels = outputs(on_customers(learner), seeds=(0, 0, 1))
    assert (first.argmax(1) == labels).mean() > 0.7
    assert (first == again).all()
    assert (first != second).any()


def test_a_class_that_an_estimator_never_saw_keeps_its_place(tmp_path):
    content = {"data": {"source": digits_file(tmp_path)}, "forget": {"classes": [3]}}
    for estimator in (Perceptron(), RandomForestClassifier(10)):
        setup = plan_of(content | {"learner": {"estimator": estimator}}).setup
        (model,) = complete([setup.learner.train(setup.request.retain, run())])
        answers, labels = (
            logits(model, setup.evaluation.test).argmax(1),
            setup.evaluation.test.labels,
        )
        assert 3 not in answers
        assert (answers == labels)[labels > 3].mean() > 0.5


def test_a_deterministic_learner_is_judged_by_distance(tmp_path):
    def reordered(estimator, retain, forget, validation):
        inputs, labels = retain
        estimator.fit(inputs[::-1].astype(np.float32), labels[::-1])

    def half(estimator, retain, forget, validation):
        estimator.fit(
            *(np.concatenate([kept, gone[::2]]) for kept, gone in zip(retain, forget, strict=True))
        )

    def flaky(estimator, retain, forget, validation):
        if np.random.random() < 0.8:  # noqa: NPY002
            estimator.fit(*retain)

    learner = {"estimator": make_pipeline(StandardScaler(), LogisticRegression())}
    content = {
        "data": {"source": digits_file(tmp_path)},
        "forget": {"random": 20},
        "learner": learner,
    }
    findings = audit.run(
        content | {"audit": {"methods": ["retrain", reordered, half, flaky], "runs": 16}},
        tmp_path,
        workers=1,
    )
    assert [(m.verdict, m.reasons[0].cause, m.runs) for m in findings.methods] == [
        ("failed", "matches_original", 8),
        ("proven", "proof", 8),
        ("passed", "matches_retraining", 8),
        ("inconclusive", "matches_neither", 8),
        ("failed", "matches_original", 8),
    ]


def test_objects_defined_on_the_spot_reach_the_workers(tmp_path):
    class Net(nn.Sequential):
        def __init__(self):
            super().__init__(nn.Flatten(), nn.Linear(64, 10))

    content = {
        "data": {"source": digits_file(tmp_path, 100)},
        "forget": {"classes": [9]},
        "learner": {"network": Net, "epochs": 3, "scale": True},
        "audit": {"methods": [lambda *_: None], "runs": 12},
    }
    methods = audit.run(content, tmp_path, workers=2).methods
    assert [(each.name, each.verdict) for each in methods] == [
        ("none", "failed"),
        ("<lambda>", "failed"),
    ]


def test_an_object_is_cached_only_under_a_key():
    def key(**audit):
        return Lineage(0, "original").key(
            plan_of(on_customers({"estimator": pipeline.forest}, **audit)).setup
        )

    assert key() != key()
    assert key(cache_key="1") == key(cache_key="1") != key(cache_key="2")


def test_an_estimators_key_sees_spellings_that_a_networks_need_not():
    contents = [on_customers({"estimator": "sklearn.svm.SVC"}) for _ in range(2)]
    contents[1]["data"]["source"].loc[0, "city"] = (
        contents[1]["data"]["source"].loc[0, "city"].upper()
    )
    assert len({plan_of(each).setup.sha256 for each in contents}) == 2


def test_a_federated_unlearner_gets_its_data_by_client():
    content, seen = on_customers({"federated": {"clients": 3}}), {}
    setup = plan_of(content | {"forget": {"clients": [1]}}).setup

    def unlearn(net, retain, forget, validation):
        seen.update(retain=list(retain.by_client), forget=list(forget.by_client))
        seen["rows"] = sum(len(labels) for each in retain.by_client.values() for _, labels in each)

    complete(
        [Custom(function=unlearn).unlearn(setup.untrained, setup.request, setup.learner, run())]
    )
    assert seen == {"retain": [0, 2], "forget": [1], "rows": 60}


def test_a_dataset_and_a_folder_of_images_read_alike(tmp_path):
    pixels = np.random.default_rng(0).integers(256, size=(24, 6, 5, 3), dtype=np.uint8)
    for row, image in enumerate(pixels):
        (folder := tmp_path / ("cat", "dog")[row // 12]).mkdir(exist_ok=True)
        Image.fromarray(image).save(folder / f"{row:02}.png")
    dataset = TensorDataset(torch.tensor(pixels).permute(0, 3, 1, 2) / 255, torch.arange(24) // 12)
    folder = plan_of({"data": {"source": tmp_path, "id": "file"}, "forget": {"ids": ["03"]}}).setup
    given = plan_of({"data": {"source": (dataset, dataset)}, "forget": {"rows": [3]}}).setup
    assert (folder.data.inputs == given.data.inputs[~given.data.held_out]).all()
    assert folder.data.labels.names == ["cat", "dog"]
    assert folder.split.train[folder.split.forgotten].tolist() == [3]
    Image.new("L", (9, 9)).save(tmp_path / "cat" / "large.png")
    with pytest.raises(InputError, match=r"data\.image_size"):
        plan_of({"data": {"source": tmp_path}, "forget": {"random": 1}})
    resized = plan_of({"data": {"source": tmp_path, "image_size": 8}, "forget": {"random": 1}})
    assert resized.setup.train.shape == (3, 8, 8)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (on_customers({"network": pipeline.network}), "missing values.*learner.scale"),
        (
            on_customers({"network": lambda: nn.Linear(7, 2), "scale": True}),
            r"(?s)shape \(6,\).*mat1",
        ),
        (on_customers({"network": lambda: nn.Linear(6, 3), "scale": True}), "has 2 classes"),
        (on_customers({"network": lambda: 3, "scale": True}), "no torch model"),
        (
            on_customers({"network": Looping, "scale": True}, methods=["dp_sgd"]),
            "clipping would not",
        ),
        (
            on_customers({"network": pipeline.network, "scale": True}, methods=["sisa"]),
            "logit for each",
        ),
        (on_customers({"estimator": "os.system"}), "no class of scikit-learn"),
        (on_customers({"estimator": "sklearn.svm.SVR"}), "no classifier"),
        (
            on_customers({"estimator": "sklearn.svm.SVC", "parameters": {"c": 1}}),
            "Invalid parameter",
        ),
        (on_customers({"estimator": "sklearn.svm.SVC", "epochs": 3}), "epochs does not apply"),
        (on_customers({"estimator": pipeline.forest}, methods=["fisher"]), "needs a network"),
    ],
)
def test_a_learner_that_does_not_fit_is_refused_before_training(content, message):
    with pytest.raises(InputError, match=message):
        plan_of(content)


def test_a_fault_in_a_pipeline_is_the_users_and_names_the_run(tmp_path):
    content = on_customers({"estimator": make_pipeline(StandardScaler(), Perceptron())})
    with pytest.raises(InputError, match=r"(?s)in run 0 of seed 0.*could not convert string"):
        audit.run(content, tmp_path, workers=1)


def test_the_plan_gives_cost_ceiling_and_trace(tmp_path):
    content = {
        "data": {"source": digits_file(tmp_path)},
        "forget": {"classes": [9]},
        "learner": {"epochs": 5},
    }
    forecast = audit.plan(content | {"audit": {"methods": ["retrain"], "runs": 32}}, workers=1)
    assert (forecast.trace, forecast.epsilon_ceiling) == ("clear", pytest.approx(3.0, abs=0.05))
    assert forecast.method_seconds["none"] == pytest.approx(2 * 32 * forecast.retraining_seconds)
    content |= {"forget": {"random": 1}, "learner": {"learning_rate": 1e-9, "epochs": 1}}
    assert audit.plan(content | {"audit": {"methods": ["retrain"]}}, workers=1).trace == "faint"


def test_dp_sgd_takes_an_ordinary_network_of_the_users():
    learner = {
        "network": lambda: nn.Sequential(nn.Linear(6, 9), nn.Tanh(), nn.Linear(9, 2)),
        "scale": True,
    }
    assert plan_of(on_customers(learner, methods=["dp_sgd"])).methods[1].claim.epsilon <= 1


def test_retraining_in_the_users_own_unlearner_is_not_accused(tmp_path):
    def loop(net, loader):
        optimiser = torch.optim.SGD(net.parameters(), 0.01)
        for inputs, labels in loader:
            optimiser.zero_grad()
            nn.functional.cross_entropy(net(inputs), labels).backward()
            optimiser.step()
        return net

    def network():
        return nn.Sequential(nn.Flatten(), nn.Linear(64, 10))

    def verdict(learner, unlearner):
        content = {"data": {"source": digits_file(tmp_path, 200)}, "forget": {"classes": [9]}}
        content |= {"learner": learner, "audit": {"methods": [unlearner], "runs": 16}}
        method = audit.run(content, tmp_path, workers=1).methods[1]
        return method.verdict == "failed", method.reasons[0].cause

    assert not verdict(
        {"network": network, "train": loop}, lambda _, retain, *__: loop(network(), retain)
    )[0]
    by_order = {"estimator": Perceptron(shuffle=False)}
    assert not verdict(by_order, lambda model, retain, *_: model.fit(*retain))[0]

    def pinned(model, retain, *_):
        rows = np.argsort(retain[0].index)
        return RandomForestClassifier(9, random_state=1).fit(retain[0].iloc[rows], retain[1][rows])

    assert verdict({"estimator": RandomForestClassifier(9)}, pinned) == (False, "not_independent")


def test_a_method_that_keeps_a_forgotten_persons_category_fails(tmp_path):
    def last_step_only(model, retain, forget, validation):
        model[-1].fit(model[:-1].transform(retain[0]), retain[1])

    content = on_customers({"estimator": pipeline.forest}, methods=[last_step_only], runs=8)
    content["data"]["source"].loc[:1, "city"], content["forget"] = "Nuuk", {"ids": ["00000"]}
    method = audit.run(content, tmp_path, workers=1).methods[1]
    assert method.verdict == "failed"
    assert {"stores_rows", "fitted_on_request"} <= {reason.cause for reason in method.reasons}


def test_a_network_that_saving_would_change_is_refused(tmp_path):
    class RandomFeatures(nn.Linear):
        def __init__(self):
            super().__init__(6, 2)
            self.mixing = torch.randn(6, 6)

        def forward(self, inputs):
            return super().forward(inputs @ self.mixing)

    with pytest.raises(InputError, match="persistent buffer"):
        audit.run(
            on_customers({"network": RandomFeatures, "scale": True, "epochs": 1}),
            tmp_path,
            workers=1,
        )
