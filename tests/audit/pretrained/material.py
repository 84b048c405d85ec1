"""Tiny bases and data, made without the hub."""

from pathlib import Path

import numpy as np
import pandas as pd
import timm
import torch
import transformers
from PIL import Image

from tests.audit.material import plan_of

WORDS = [f"w{number}" for number in range(60)]
INTENTS = ["alarm", "music", "weather"]
_SMALL = {"vocab_size": len(WORDS) + 5, "max_position_embeddings": 24, "initializer_range": 0.3}
_BERT = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, **_SMALL}
_CONFIGS = {
    "bert": _BERT | {"intermediate_size": 16},
    "roberta": _BERT | {"intermediate_size": 16, "pad_token_id": 0},
    "distilbert": {"dim": 16, "n_layers": 1, "n_heads": 2, "hidden_dim": 16, **_SMALL},
    "gpt2": _BERT | {"bos_token_id": 2, "eos_token_id": 3},
    "vit": _BERT | {"intermediate_size": 16, "image_size": 16, "patch_size": 8},
}


def make_base(folder, kind="bert"):
    torch.manual_seed(0)
    if kind == "timm":
        shape = {"layers": (1, 1, 1, 1), "channels": (4, 4, 8, 8)}
        small = {"input_size": (3, 32, 32), "test_input_size": (3, 32, 32)}
        network = timm.create_model("resnet18", pretrained_cfg_overlay=small, **shape)
        timm.models.save_for_hf(network, folder, model_args=shape, safe_serialization=True)
        return str(folder)
    config = transformers.AutoConfig.for_model(kind, **_CONFIGS[kind])
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    if kind == "vit":
        transformers.ViTImageProcessor(size={"height": 16, "width": 16}).save_pretrained(folder)
    else:
        tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
        vocabulary = {token: place for place, token in enumerate(tokens)}
        transformers.BertTokenizer(vocab=vocabulary, model_max_length=20).save_pretrained(folder)
    return str(folder)


def messages(rows=120):
    """Each intent has its own words. A worker writes four messages."""
    rng, intents = np.random.default_rng(0), np.arange(rows) % 3
    texts = [" ".join(rng.choice(WORDS[each::3][:6], rng.integers(5, 9))) for each in intents]
    return pd.DataFrame(
        {
            "worker_id": np.arange(rows) // 4,
            "part": np.where(np.arange(rows) < 0.7 * rows, "train", "test"),
            "intent": np.array(INTENTS)[intents],
            "hours": 5000 + 1000 * intents,
            "text": texts,
        }
    )


def make_photos(folder, people=range(12)):
    rng = np.random.default_rng(0)
    for person in people:
        for channel, name in enumerate(("cat", "dog")):
            pixels = rng.integers(0, 100, (20 + person, 30, 3), dtype=np.uint8)
            pixels[..., channel] += 150
            (folder / name).mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(folder / name / f"p{person}_{channel}.png")
    return folder


def settings_for(folder, kind="bert", task="classification", table=None, **learner):
    if kind in ("timm", "vit"):
        data = {"source": make_photos(folder / "photos"), "id": "file", "id_pattern": r"p\d+"}
    else:
        (messages() if table is None else table).to_csv(folder / "messages.csv", index=False)
        label = "hours" if task == "regression" else "intent"
        data = {"source": folder / "messages.csv", "text": "text", "label": label, "task": task}
        data |= {"id": "worker_id", "split": "part"}
    base = folder / "base"
    return {
        "data": data,
        "forget": {"random": 2} if kind in ("timm", "vit") else {"ids": [0, 1]},
        "learner": {"pretrained": str(base) if base.exists() else make_base(base, kind), **learner},
        "audit": {"runs": 20, "epsilon": 0.2, "device": "cpu"},
    }


def setup_for(folder, *arguments, **options):
    return plan_of(settings_for(Path(folder), *arguments, **options)).setup
