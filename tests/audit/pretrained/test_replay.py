import pytest

import audit
from tests.audit.pretrained.material import messages, settings_for


def certificate_of(settings, model):
    return audit.certify(settings, "retrain", model, f"{model}.report", workers=1).certificate


@pytest.mark.parametrize(
    ("trainable", "task"), [("head", "regression"), ("lora", "classification")]
)
def test_a_retrained_folder_replays_after_the_rows_are_erased(tmp_path, trainable, task):
    recipe = {"task": task, "trainable": trainable, "epochs": 2}
    settings = settings_for(tmp_path, **recipe)
    audit.train(settings, "none", tmp_path / "old")
    audit.unlearn(settings, "retrain", None, tmp_path / "new")
    old = certificate_of(settings, tmp_path / "old")
    assert (old.basis, old.verdict) == ("replay", "failed")
    settings = settings_for(tmp_path, table=messages()[8:], **recipe)
    settings["forget"]["already_erased"] = True
    new = certificate_of(settings, tmp_path / "new")
    assert (new.basis, new.replay.outcome) == ("replay", "equal")


def test_a_state_dict_of_timm_replays(tmp_path):
    settings = settings_for(tmp_path, "timm", trainable="all", epochs=1)
    audit.unlearn(settings, "retrain", None, tmp_path / "new.safetensors")
    certificate = certificate_of(settings, tmp_path / "new.safetensors")
    assert (certificate.basis, certificate.verdict) == ("replay", "proven")
