"""One small certificate, made once. Tests change copies of it."""

import os
import shutil
from functools import cache

import pytest

import audit
from reports.pdf import render_pdf
from tests.audit.verification.material import settings


@pytest.fixture(scope="package", autouse=True)
def pages_rendered_once():
    """The pages depend on the attachments alone, and typesetting takes most of the time."""
    known = {}

    @cache
    def rendered(files):
        return render_pdf(known[files], dict(files))

    def render(findings, attachments):
        known[files := tuple(attachments.items())] = findings
        return rendered(files)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("audit.publishing.output_folder.render_pdf", render)
        patch.setattr("audit.verification.pages.render_pdf", render)
        yield


@pytest.fixture(scope="package")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("filing")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(os.environ, "UNLEARN_AUDIT_CACHE", str(folder / "cache"))
        content, model = settings(folder), folder / "model.safetensors"
        audit.unlearn(content, "retrain", None, model)
        audit.certify(content, "retrain", model, folder / "out", workers=1, replay=False)
    return folder


@pytest.fixture
def out(made, tmp_path, monkeypatch):
    shutil.copytree(made / "cache", tmp_path / "cache")
    monkeypatch.setenv("UNLEARN_AUDIT_CACHE", str(tmp_path / "cache"))
    return shutil.copytree(made / "out", tmp_path / "out")


@pytest.fixture(scope="package")
def signer(tmp_path_factory):
    made = audit.make_key("Test laboratory", tmp_path_factory.mktemp("keys"))
    return {"key": made.key, "certificate": made.certificate}
