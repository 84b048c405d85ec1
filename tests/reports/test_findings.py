import json
from pathlib import Path

import pytest
from pydantic import TypeAdapter, ValidationError
from pypdf import PdfReader

from reports import findings as schema
from tests.reports import builder

RELEASED = sorted((Path(__file__).parents[1] / "audit/verification/released").glob("*/*.pdf"))


def figures(node, path=()):
    if isinstance(node, dict | list):
        for key, each in node.items() if isinstance(node, dict) else enumerate(node):
            yield from figures(each, (*path, key))
    elif isinstance(node, float):
        yield path, node


@pytest.mark.parametrize("report", RELEASED, ids=lambda path: path.stem)
def test_released_findings_keep_every_figure_under_its_name(report):
    stored = PdfReader(report).attachments["findings.json"][0]
    opened = TypeAdapter(schema.AnyFindings).validate_json(stored)
    written = opened.model_dump_json()
    assert set(figures(json.loads(stored))) <= set(figures(json.loads(written)))
    assert type(opened).model_validate_json(written) == opened


@pytest.mark.parametrize(
    "path",
    [
        ("original", "accuracy", "test"),
        ("certificate", "accuracy_loss", "low"),
        ("methods", 1, "retained_accuracy", "value"),
        ("methods", 1, "utility", "forget"),
        ("methods", 1, "capacity", "points", 0, "accuracy", "high"),
    ],
)
def test_a_derived_figure_that_is_stated_otherwise_does_not_load(path):
    capacity = {"points": [{"rows": 9, "utility": builder.around(0.8)}], "successive": []}
    found = builder.findings(
        builder.method("noisy", capacity=capacity), certificate=builder.certified().certificate
    )
    stored = part = json.loads(found.model_dump_json())
    assert schema.Findings.model_validate(stored) == found
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] += 0.01
    with pytest.raises(ValidationError, match="derives from"):
        schema.Findings.model_validate(stored)
