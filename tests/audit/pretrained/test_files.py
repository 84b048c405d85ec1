"""Files are checked against what the libraries themselves make of them."""

import json

import numpy as np
import peft
import pytest
import timm
import torch
import transformers
from PIL import Image

import audit
from audit import InputError
from audit.model_files.contents import examine_contents
from audit.model_files.folders import read_model, write_model
from audit.model_files.formats import load_model, serialised
from audit.model_files.pretrained.contents import unjudged_parts
from tests.audit.pretrained.material import INTENTS, messages, settings_for, setup_for
from unlearners import train
from unlearners.inference import logits

TEXT = transformers.AutoModelForSequenceClassification


def their_answers(network, setup):
    base, examples, rows = setup.learner.network, setup.data.examples, setup.split.train
    if examples.texts:
        tokenizer = transformers.AutoTokenizer.from_pretrained(base)
        inputs = tokenizer([examples.texts[row] for row in rows], padding=True, return_tensors="pt")
        inputs.pop("token_type_ids", None)
        return network.eval()(**inputs).logits.detach()
    images = [Image.open(examples.places[row]) for row in rows]
    if setup.learner.front.base.is_timm:
        transform = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
        return network.eval()(torch.stack([transform(each) for each in images])).detach()
    processor = transformers.AutoImageProcessor.from_pretrained(base)
    return network.eval()(**processor(images, return_tensors="pt")).logits.detach()


def judged(path, setup):
    content = read_model(path)
    model = load_model(content, path, setup.untrained, setup)
    return logits(model, setup.train), list(unjudged_parts(content, path, setup.learner))


def loaded_by_them(path, kind, outputs):
    if kind == "timm":
        return timm.create_model(f"local-dir:{path}", pretrained=True, num_classes=outputs)
    library = transformers.AutoModelForImageClassification if kind == "vit" else TEXT
    padding = {"pad_token_id": 0} if kind == "gpt2" else {}
    return library.from_pretrained(path, num_labels=outputs, **padding)


@pytest.mark.parametrize("trainable", ["head", "lora", "all"])
@pytest.mark.parametrize(
    ("kind", "task"),
    [(kind, "classification") for kind in ("bert", "distilbert", "roberta", "gpt2", "vit", "timm")]
    + [("bert", "regression"), ("gpt2", "regression")],
)
def test_what_we_write_answers_alike_for_them_and_for_us(tmp_path, kind, task, trainable):
    setup = setup_for(tmp_path, kind, task, trainable=trainable, epochs=2, learning_rate=0.01)
    model, path = train(setup.learner, setup.train), tmp_path / "model"
    write_model(path, serialised(model, path, setup.learner))
    theirs = loaded_by_them(
        tmp_path / "base" if trainable == "lora" else path, kind, setup.data.width
    )
    if trainable == "lora":
        theirs = peft.PeftModel.from_pretrained(theirs, path)
    expected, (ours, unjudged) = logits(model, setup.train), judged(path, setup)
    np.testing.assert_allclose(their_answers(theirs, setup), expected, rtol=1e-4, atol=1e-4)
    np.testing.assert_allclose(ours, expected, rtol=1e-5, atol=1e-5)
    assert not unjudged
    assert setup.learner.keeps_its_base(load_model(read_model(path), path, setup.untrained, setup))


@pytest.fixture
def theirs(tmp_path):
    """A setup that trains the head, and a network as a team's script would build it."""
    setup = setup_for(tmp_path)
    return setup, TEXT.from_pretrained(tmp_path / "base", num_labels=3), tmp_path / "model"


def test_shards_and_a_used_tokenizer_are_judged_whole(theirs):
    setup, network, path = theirs
    tokenizer = transformers.AutoTokenizer.from_pretrained(setup.learner.network)
    tokenizer(["w1", "w2 w3"], padding=True, truncation=True)
    network.save_pretrained(path, max_shard_size="4KB")
    tokenizer.save_pretrained(path)
    answers, unjudged = judged(path, setup)
    np.testing.assert_allclose(answers, their_answers(network, setup), atol=1e-4)
    assert not unjudged
    shard, _, *_ = path.glob("model-*")
    shard.unlink()
    with pytest.raises(InputError, match=f"has no '{shard.name}'"):
        judged(path, setup)


@pytest.mark.parametrize("rank", [8, 2])
@pytest.mark.parametrize("merged", [False, True])
def test_their_adapter_is_judged_as_it_is(tmp_path, rank, merged):
    setup, path = setup_for(tmp_path, trainable="lora"), tmp_path / "model"
    config = peft.LoraConfig(task_type="SEQ_CLS", r=rank, lora_alpha=4)
    network = peft.get_peft_model(TEXT.from_pretrained(tmp_path / "base", num_labels=3), config)
    for weight in (each for each in network.parameters() if each.requires_grad):
        torch.nn.init.normal_(weight)
    expected = their_answers(network, setup)
    (network.merge_and_unload() if merged else network).save_pretrained(path)
    answers, unjudged = judged(path, setup)
    np.testing.assert_allclose(answers, expected, atol=1e-3)
    assert not unjudged
    if not merged:
        settings = json.loads((path / "adapter_config.json").read_text())
        for change, message in (
            ({"base_model_name_or_path": "last/year"}, "is an adapter for 'last/year'"),
            ({"init_lora_weights": "pissa"}, "no plain LoRA adapter"),
        ):
            (path / "adapter_config.json").write_text(json.dumps(settings | change))
            with pytest.raises(InputError, match=message):
                judged(path, setup)


def test_a_changed_base_is_judged_as_it_is_and_withheld(theirs, tmp_path):
    setup, network, path = theirs
    torch.nn.init.normal_(network.bert.pooler.dense.weight)
    network.save_pretrained(path)
    answers, unjudged = judged(path, setup)
    np.testing.assert_allclose(answers, their_answers(network, setup), atol=1e-4)
    assert unjudged == ["bert.pooler.dense.weight, which is not the base's"]
    with pytest.raises(InputError, match='set trainable = "all"'):
        audit.unlearn(settings_for(tmp_path), "finetune", path, tmp_path / "after")


def test_all_else_in_a_folder_is_unjudged(theirs):
    setup, network, path = theirs
    tokenizer = transformers.AutoTokenizer.from_pretrained(setup.learner.network)
    tokenizer.add_tokens(["surname"])
    network.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    network.save_pretrained(path)
    tokenizer.save_pretrained(path)
    network.save_pretrained(path / "checkpoint-1")
    torch.save({"state": torch.ones(3)}, path / "optimizer.pt")
    (path / "README.md").write_text(f"Try: {messages().text[40]}")
    assert set(judged(path, setup)[1]) >= {
        *("tokenizer.json", "config.json", "optimizer.pt", "README.md"),
        *(
            "checkpoint-1/model.safetensors",
            "model.safetensors: bert.embeddings.word_embeddings.weight",
        ),
    }
    assert examine_contents(read_model(path), path, setup.untrained, setup).stored_rows == 0
    (path / "README.md").write_text(f"Try: {messages().text[0]}")
    assert examine_contents(read_model(path), path, setup.untrained, setup).stored_rows == 1


def test_classes_are_matched_by_name(theirs):
    setup, network, path = theirs
    network.config.id2label = dict(enumerate(["weather", "alarm", "music"]))
    network.save_pretrained(path)
    expected = their_answers(network, setup)[:, [1, 2, 0]]
    np.testing.assert_allclose(judged(path, setup)[0], expected, atol=1e-4)
    assert not judged(path, setup)[1]
    network.config.label2id["a surname"] = 0
    network.save_pretrained(path)
    assert judged(path, setup)[1] == ["config.json"]
    network.config.id2label = dict(enumerate([*INTENTS[:2], "news"]))
    network.save_pretrained(path)
    with pytest.raises(InputError, match="give both the same names"):
        judged(path, setup)


def test_a_model_without_its_head_or_with_another_does_not_fit(theirs):
    setup, network, path = theirs
    network.bert.save_pretrained(path)
    with pytest.raises(InputError, match="it lacks 'classifier"):
        judged(path, setup)
    TEXT.from_pretrained(setup.learner.network, num_labels=4).save_pretrained(path)
    with pytest.raises(InputError, match=r"is \(4, 16\), not \(3, 16\)"):
        judged(path, setup)


@pytest.mark.parametrize(
    ("learner", "layers"),
    [({}, ["query", "value"]), ({"trainable": "lora", "lora": {"targets": ["query"]}}, ["value"])],
)
def test_an_adapter_on_a_frozen_layer_is_withheld(tmp_path, learner, layers):
    setup, path = setup_for(tmp_path, **learner), tmp_path / "model"
    network = TEXT.from_pretrained(tmp_path / "base", num_labels=3)
    peft.get_peft_model(network, peft.LoraConfig(task_type="SEQ_CLS")).save_pretrained(path)
    assert [name.split(".")[-2] for name in judged(path, setup)[1]] == layers


def test_data_is_unjudged_though_the_base_has_it_too(theirs, tmp_path):
    setup, network, path = theirs
    network.save_pretrained(path)
    for folder in (path, tmp_path / "base"):
        messages().to_csv(folder / "train.csv")
        (folder / "README.md").write_text("A small encoder.")
    assert judged(path, setup)[1] == ["train.csv"]
    assert examine_contents(read_model(path), path, setup.untrained, setup).stored_rows
