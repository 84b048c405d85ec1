import pandas as pd
import pytest

import audit
from audit.engine.session import open_plan
from audit.publishing.attachments import page_texts
from tests.audit.erasures.material import name, rows

WHOLE = "This model was made without your data."


def notice(firm, file, **whom):
    path = audit.notice(firm.folder / "out", out=firm.folder / file, **whom)
    return " ".join(" ".join(page_texts(path.read_bytes(), path)).split())


def test_a_request_by_row_says_nothing_of_a_persons_other_rows(firm):
    firm.save(pd.concat([firm.table, rows(500, 1).assign(customer=name(7))]))
    firm.file.write_text(firm.file.read_text().replace('ledger = "erasures.db"', "rows = [7, 8]"))
    firm.retrain("new.skops")
    assert firm.certify("new.skops").certificate.verdict == "proven"
    partly, unnamed = notice(firm, "7.pdf", id=name(7)), notice(firm, "any.pdf", recipient="You")
    assert "Your other records remain" in partly
    for text in (partly, unnamed):
        assert "made without the data in the request" in text
        assert "without your data" not in text
    assert WHOLE in notice(firm, "8.pdf", id=name(8))


def test_a_request_by_row_cannot_serve_a_ledger(firm):
    firm.configure(forget="rows = [7]")
    with pytest.raises(audit.InputError, match="ledger"):
        firm.ask("R1", 7)


def test_a_notice_claims_no_distance_where_someone_else_was_put_back(firm):
    firm.ask("R1", 1)
    firm.retrain("old.skops")
    firm.ask("R2", open_plan(firm.file).setup.split.train[5])
    assert firm.certify("old.skops").certificate.replay.outcome == "put_back"
    text = notice(firm, "1.pdf", id=name(1))
    assert "if other data that was to be forgotten is left in" in text
    assert "far closer" not in text
