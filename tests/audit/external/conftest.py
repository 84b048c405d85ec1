import pytest


@pytest.fixture
def no_pdf(monkeypatch):
    """Typesetting takes most of an audit's time, and has its own tests."""
    monkeypatch.setattr(
        "audit.publishing.output_folder.render_pdf", lambda findings, attachments: b""
    )
