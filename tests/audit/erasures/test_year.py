from datetime import date, timedelta

import pandas as pd
import pytest

import audit
from audit.api.ledger import leftovers
from audit.engine.session import open_plan
from audit.publishing.attachments import page_texts
from tests.audit.erasures.material import name, rows

WEEKS, RESTORED = 52, 30
TINY = 'network = "logistic"\nepochs = 1'


@pytest.fixture
def unprinted(monkeypatch):
    """Typesetting would take most of the time."""
    monkeypatch.setattr("audit.publishing.output_folder.render_pdf", lambda *_: b"")


def train_on_the_whole_table(firm, model):
    """As a job would that trusts the table, and knows nothing of the ledger."""
    settings = firm.file.read_text().replace("erasures.db", "none.db")
    (firm.folder / "job.toml").write_text(settings)
    audit.train(firm.folder / "job.toml", "retrain", firm.folder / model)


def test_a_year_of_weekly_requests_with_one_restored_backup(firm, unprinted):
    firm.configure(TINY)
    first, heads = date.today() - timedelta(weeks=WEEKS), []
    for week in range(WEEKS):
        backup = firm.table
        firm.ask(f"W{week}", 2 * week, 2 * week + 1, received=first + timedelta(weeks=week))
        assert [each.reference for each in audit.ledger(firm.file).open] == [f"W{week}"]
        firm.save(pd.concat([firm.table, rows(1000 + 3 * week, 3)]))
        firm.erase(2 * week, 2 * week + 1)
        firm.retrain(f"{week}.safetensors")
        certificate = firm.certify(f"{week}.safetensors").certificate
        assert (certificate.verdict, certificate.basis) == ("proven", "replay")
        assert certificate.people.cleared == certificate.people.requested == 2 * (week + 1)
        assert [each.reference for each in certificate.requests] == [f"W{week}"]
        heads.append(certificate.ledger_head)
        if week == RESTORED:
            restore_and_recover(firm, backup, week)
    register = audit.ledger(firm.file, heads=heads)
    assert (register.counts, register.in_table, register.returned) == ({"served": WEEKS}, 0, 0)
    assert len(set(heads)) == WEEKS
    assert [each.verdict for each in register.certificates].count("failed") == 1
    assert len(leftovers(firm.file).models) == WEEKS + 1


def restore_and_recover(firm, backup, week):
    firm.save(backup)
    train_on_the_whole_table(firm, "restored.safetensors")
    findings = firm.certify("restored.safetensors")
    assert (findings.certificate.verdict, findings.provenance.ledger.returned) == ("failed", 2)
    register = audit.ledger(firm.file)
    assert ([each.reference for each in register.open], register.returned) == ([f"W{week}"], 2)
    assert register.open[0].reopened >= 1
    firm.erase(2 * week, 2 * week + 1)
    firm.retrain("mended.safetensors")
    assert firm.certify("mended.safetensors").certificate.verdict == "proven"


def test_a_restored_model_serves_nobody(firm, unprinted):
    firm.configure(TINY)
    audit.train(firm.file, "retrain", firm.folder / "old.safetensors")
    learnt = open_plan(firm.file).setup.split.train[0]
    firm.ask("R1", learnt)
    firm.erase(learnt)
    findings = firm.certify("old.safetensors")
    assert findings.certificate.verdict == "inconclusive"
    assert findings.provenance.ledger.asked_since == 1
    assert firm.states() == {"R1": "due"}


def test_a_request_that_comes_during_the_work_is_not_served_by_it(firm, unprinted, monkeypatch):
    firm.configure(TINY)
    firm.ask("R1", 1)
    firm.retrain("new.safetensors")

    def meanwhile(*_):
        firm.ask("R2", 2)
        return b""

    monkeypatch.setattr("audit.publishing.output_folder.render_pdf", meanwhile)
    assert firm.certify("new.safetensors").certificate.verdict == "proven"
    assert firm.states() == {"R1": "served", "R2": "due"}
    assert name(1) in set(firm.table["customer"])
    assert audit.ledger(firm.file).in_table == 1


def test_two_released_models_are_compared(firm, unprinted):
    firm.save(rows(0, 160).assign(**{f"x{n}": rows(n + 1, 160)["a"] for n in range(30)}))
    audit.train(firm.file, "retrain", firm.folder / "old.skops")
    learnt = open_plan(firm.file).setup.split.train[:10]
    firm.ask("R1", *learnt)
    firm.retrain("new.skops")
    findings = firm.certify("new.skops")
    found = findings.provenance.ledger.before_after
    assert (findings.certificate.verdict, found.people) == ("proven", 10)
    assert found.p_value < 0.01
    assert found.with_both > found.with_new_alone
    (firm.folder / "old.skops").unlink()
    assert firm.certify("new.skops").provenance.ledger.before_after is None


def test_a_replay_can_be_repeated_after_further_requests(firm):
    firm.configure(TINY)
    firm.ask("R1", 1)
    firm.retrain("new.safetensors")
    head = firm.certify("new.safetensors").certificate.ledger_head
    firm.ask("R2", 2)
    found = audit.verify(
        firm.folder / "out", model=firm.folder / "new.safetensors", replay=firm.file
    )
    assert "Replay" in {each.part for each in found.having("checked")}
    pages = page_texts((firm.folder / "out" / "report.pdf").read_bytes(), firm.folder)
    assert head in "".join(pages[0].split())
