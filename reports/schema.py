"""The JSON Schema of `findings.json`. `python -m reports.schema` prints it."""

import json

from pydantic import TypeAdapter

from reports.findings import AnyFindings


def findings_schema() -> str:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "findings.json"}
    schema = TypeAdapter(AnyFindings).json_schema(mode="serialization")
    return json.dumps(dialect | schema, indent=1) + "\n"


if __name__ == "__main__":
    print(findings_schema(), end="")
