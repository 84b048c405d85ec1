from copy import deepcopy
from importlib import import_module

import numpy as np
import pytest
import torch
from PIL import Image

import audit
from audit import InputError
from tests.audit.material import by_name, cached_files, plan_of
from tests.audit.pretrained.material import messages, settings_for, setup_for
from unlearners import METHODS, Custom, Run, complete, train, unlearn
from unlearners.inference import correct, logits
from unlearners.learners.pretrained.front import Front


def trained(setup, seed=0):
    return train(setup.learner, setup.train, Run(np.random.default_rng(seed)))


@pytest.mark.parametrize(
    ("trainable", "values"),
    [("head", 16 * 3 + 3), ("lora", 16 * 3 + 3 + 2 * 2 * 8 * 16), ("all", None)],
)
def test_it_learns_and_stores_only_what_it_trained(tmp_path, trainable, values):
    setup = setup_for(tmp_path, trainable=trainable, epochs=30, learning_rate=0.02)
    learner, test = setup.learner, setup.evaluation.test
    base = deepcopy(learner.front.network.state_dict())
    model = trained(setup)
    assert correct(logits(model, test), test.labels).mean() > 0.7
    state = learner.state(model)
    assert sum(map(torch.numel, state.values())) == (values or sum(map(torch.numel, base.values())))
    restored = learner.restore(setup.untrained, state)
    np.testing.assert_array_equal(logits(restored, test), logits(model, test))
    torch.testing.assert_close(learner.front.network.state_dict(), base, rtol=0, atol=0)


@pytest.mark.parametrize("trainable", ["head", "lora"])
def test_a_model_is_the_same_whether_or_not_erased_rows_are_in_the_table(tmp_path, trainable):
    states = []
    for table in (messages(), messages()[8:]):
        settings = settings_for(tmp_path, table=table, trainable=trainable, epochs=2)
        settings["forget"]["already_erased"] = True
        setup = plan_of(settings).setup
        logits(setup.untrained, setup.train)
        run = Run(np.random.default_rng(1))
        states.append(complete([setup.learner.train(setup.request.retain, run)])[0].state_dict())
    torch.testing.assert_close(*states, rtol=0, atol=0)


def test_batches_by_length_show_every_row_as_often_and_pad_less(tmp_path):
    setup = setup_for(tmp_path, trainable="lora", batch_size=12)
    batches = setup.learner.batches(setup.train, 4, seed=0)
    (draws,) = batches.draws()
    assert set(np.bincount(draws.ravel())) == {4}
    lengths = batches.lengths[draws[..., 0]]
    assert (lengths.max(1) - lengths.min(1)).max() == 1  # Of four lengths, in seven batches.


def test_the_base_reads_each_row_once_in_a_whole_audit(tmp_path, cache, monkeypatch):
    read, computed = [], Front.computed
    monkeypatch.setattr(Front, "computed", lambda *given: read.extend(given[1]) or computed(*given))
    settings = settings_for(tmp_path, epochs=3)
    findings = audit.run(settings, tmp_path / "out", workers=1)
    assert sorted(set(read)) == list(range(120))
    assert len(read) <= 121  # And one row to choose the layout.
    assert by_name(findings)["retrain"].verdict == "proven"
    assert list(findings.starting_weights.files) == [settings["learner"]["pretrained"]]
    assert cached_files(cache)
    audit.purge(tmp_path / "out")
    assert not cached_files(cache)


@pytest.mark.parametrize("trainable", ["head", "lora"])
def test_every_method_works_or_says_why_not(tmp_path, trainable):
    settings = settings_for(tmp_path, trainable=trainable, epochs=2)
    setup = plan_of(settings).setup
    model, refused = trained(setup), set()
    for name, kind in METHODS.items():
        if setup.learner.objections(name):
            refused.add(name)
        elif name != "none":
            after = unlearn(kind(), model, setup.request, setup.learner)
            change = logits(after, setup.train) - logits(model, setup.train)
            assert np.isfinite(change).all(), name
            assert change.any() or name == "ssd", name  # It may select no weight.
    assert not refused & {"finetune", "neggrad_plus", "relabel", "salun", "scrub"}
    settings["audit"]["methods"] = sorted(refused)
    with pytest.raises(InputError) as error:
        plan_of(settings)
    assert sum("use retrain" in fault for fault in error.value.faults) == len(refused)


@pytest.mark.parametrize("thaws", [False, True])
def test_a_users_function_gets_the_librarys_own_network(tmp_path, thaws):
    def ascend(net, retain, forget, validation):
        optimiser = torch.optim.SGD((net.requires_grad_() if thaws else net).parameters(), 0.1)
        for inputs, labels in forget:
            (-net(**inputs, labels=labels).loss).backward()
            optimiser.step()
        inputs, _ = next(iter(setup.learner.make_loader(setup.train, 999, False)))
        expected.append(net(**inputs).logits.detach())

    setup, expected = setup_for(tmp_path, epochs=2), []
    model = trained(setup)
    after = unlearn(Custom(function=ascend), model, setup.request, setup.learner)
    np.testing.assert_allclose(logits(after, setup.train), expected[0], atol=1e-4)
    assert np.abs(logits(model, setup.train) - expected[0].numpy()).max() > 1e-3
    assert setup.learner.keeps_its_base(after) != thaws


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no text in row 5; fill it in"),
        ("\u200b", "finds no token in row 5"),
        ("w1 " * 30, r"row 5 has more than the 20 tokens .* up to 32.* learner\.truncate = 20"),
    ],
)
def test_a_text_that_cannot_be_read_whole_is_refused(tmp_path, text, message):
    table = messages()
    table.loc[3, "text"] = text
    with pytest.raises(InputError, match=message):
        setup_for(tmp_path, table=table)


def test_texts_are_cut_only_as_stated_and_never_taken_for_gaps(tmp_path):
    table = messages()
    table.loc[:2, "text"] = ["w1 " * 30, "NA", "007"]
    setup = setup_for(tmp_path, table=table, truncate=9)
    assert setup.data.examples.texts[1:3] == ["NA", "007"]
    assert setup.learner.front.examples.lengths.max() == setup.learner.recipe()["truncate"] == 9


@pytest.mark.parametrize(
    ("section", "change", "message"),
    [
        ("data", {"text": None}, "data.text is missing"),
        ("data", {"text": "txet"}, "no column 'txet'"),
        ("learner", {"pretrained": None}, "data.text needs a model that reads text"),
        ("learner", {"pretrained": "./absent"}, "is no folder"),
        ("learner", {"network": "cnn"}, "learner.network does not apply"),
        ("learner", {"augment": True}, "learner.augment does not apply"),
        ("learner", {"lora": {"rank": 2}}, 'set learner.trainable = "lora"'),
        ("learner", {"trainable": "lora", "lora": {"targets": ["x"]}}, "try 'query', 'value'"),
        ("learner", {"truncate": 21}, "reads 3 to 20"),
        ("learner", {"revision": "abc"}, "a folder has no revisions"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, section, change, message):
    settings = settings_for(tmp_path)
    settings[section] |= change
    with pytest.raises(InputError, match=message):
        plan_of(settings)


def test_a_base_without_a_tokenizer_or_with_code_or_a_pickle_is_refused(tmp_path):
    settings, base = settings_for(tmp_path), tmp_path / "base"
    for path in base.glob("tokenizer*"):
        path.unlink()
    with pytest.raises(InputError, match="no tokenizer"):
        plan_of(settings)
    (base / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (base / "config.json").write_text('{"model_type": "own", "auto_map": {"AutoConfig": "own.C"}}')
    with pytest.raises(InputError, match="no code of its own"):
        plan_of(settings)
    assert not (tmp_path / "ran").exists()
    (base / "model.safetensors").rename(base / "pytorch_model.bin")
    with pytest.raises(InputError, match="a pickle would run code"):
        plan_of(settings)


def test_models_are_kept_apart_by_base_and_by_text(tmp_path):
    keys = {setup_for(tmp_path).original_sha256, setup_for(tmp_path).original_sha256}
    assert len(keys) == 1
    keys.add(
        setup_for(tmp_path, table=messages().replace("w0 ", "w3 ", regex=True)).original_sha256
    )
    with (tmp_path / "base" / "config.json").open("a") as file:
        file.write("\n")
    assert len(keys | {setup_for(tmp_path).original_sha256}) == 3


def _one_step(net, retain, forget, validation):
    inputs, labels = next(iter(retain))
    net(**inputs, labels=labels).loss.backward()
    torch.optim.SGD(net.parameters(), 0.01).step()


@pytest.mark.parametrize(
    ("learner", "options"),
    [
        ({"trainable": "head"}, {"threat_model": "weights"}),
        ({"trainable": "lora"}, {}),
        ({"trainable": "head", "federated": {"clients": 2, "rounds": 2}}, {}),
    ],
)
def test_a_users_function_is_audited(tmp_path, learner, options):
    settings = settings_for(tmp_path, table=messages(48), epochs=2, **learner)
    settings["audit"] |= {"methods": [_one_step], "runs": 8, "epsilon": 0.1, **options}
    method = audit.run(settings, tmp_path / "out", workers=1).methods[-1]
    assert method.runs == 8
    assert not {"unjudged_content", "diverged"} & {reason.cause for reason in method.reasons}


def test_small_data_gets_smaller_batches_unless_a_size_is_stated(tmp_path):
    assert setup_for(tmp_path).learner.batch_size == 8
    learner = setup_for(tmp_path, batch_size=64, optimiser="adamw").learner
    assert (learner.batch_size, learner.epochs, learner.learning_rate) == (64, 20, 0.01)
    assert learner.batch_size_for(64 * 64) == 64


def test_images_from_arrays_are_read_as_from_files(tmp_path):
    settings = settings_for(tmp_path, "vit")
    files = sorted((tmp_path / "photos").glob("*/*"))
    for path in files:
        Image.open(path).resize((12, 10)).save(path)
    expected = plan_of(settings).setup.learner.front.examples.inputs(np.arange(24))
    pixels, labels = np.stack([Image.open(path) for path in files]), np.arange(24) // 12
    settings["data"] = {"source": tmp_path / "photos.npz"}
    for images in (pixels, pixels / 255):
        np.savez(tmp_path / "photos.npz", x=images, y=labels)
        found = plan_of(settings).setup.learner.front.examples.inputs(np.arange(24))
        torch.testing.assert_close(found, expected)
    pairs = zip(torch.tensor(pixels / 255).permute(0, 3, 1, 2), labels, strict=True)
    setup = plan_of(settings | {"data": {"source": list(pairs)}}).setup
    torch.testing.assert_close(setup.learner.front.examples.inputs(np.arange(24)), expected)
    np.savez(tmp_path / "photos.npz", x=pixels / 128 - 1, y=labels)
    with pytest.raises(InputError, match="scales them itself"):
        plan_of(settings)


def test_an_image_that_changes_during_an_audit_is_noticed(tmp_path):
    setup = setup_for(tmp_path, "vit", trainable="lora")
    Image.new("RGB", (9, 9)).save(setup.data.examples.places[setup.split.train[0]])
    with pytest.raises(InputError, match="has changed since the audit began"):
        trained(setup)


@pytest.mark.parametrize(
    ("kind", "trainable"), [("bert", "head"), ("gpt2", "lora"), ("vit", "all")]
)
def test_plan_times_a_pilot(tmp_path, monkeypatch, kind, trainable):
    monkeypatch.setattr(import_module("audit.api.plan"), "CHEAP_SECONDS", 0)
    settings = settings_for(tmp_path, kind, table=messages(48), trainable=trainable, epochs=1)
    forecast = audit.plan(settings, workers=1)
    assert list(forecast.method_seconds) == ["none", "retrain", "finetune"]
