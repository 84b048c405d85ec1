import pytest

from tests.audit.erasures.material import Firm


@pytest.fixture
def firm(tmp_path, monkeypatch):
    monkeypatch.setenv("UNLEARN_AUDIT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("audit.execution.scheduler.cpu_count", lambda **_: 1)
    return Firm(tmp_path)
