"""A small audit of customers, and ways to read and change what it wrote."""

import json

from pypdf import PdfReader
from typer.testing import CliRunner

from audit.cli import app
from audit.publishing.attachments import read_folder
from audit.verification.recompute import recompute
from tests.audit.material import customers

TABLE = customers().assign(customer=lambda table: "K-" + table["customer"])
REQUEST = TABLE["customer"].unique()[:12].tolist()


def settings(folder, **audit):
    parts = ["train"] * 90 + ["test"] * (len(TABLE) - 90)
    TABLE.assign(part=parts).to_csv(folder / "customers.csv", index=False)
    return {
        "data": {
            "source": folder / "customers.csv",
            "label": "churned",
            "id": "customer",
            "split": "part",
        },
        "forget": {"ids": REQUEST},
        "learner": {"epochs": 3},
        "audit": {"runs": 20, "device": "cpu", "coins": {"runs": 4, "shadows": 4}, **audit},
    }


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def text_of(pdf):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(pdf).pages).split())


def change(path, steps, value):
    record = holder = json.loads(path.read_bytes())
    for step in steps[:-1]:
        holder = holder[step]
    holder[steps[-1]] = value(holder[steps[-1]])
    path.write_text(json.dumps(record))


def said(checks, status="mismatch"):
    return " ".join(f"{check.part}: {check.text}" for check in checks if check.status == status)


def recomputed(folder):
    return said(recompute(read_folder(folder)))
