"""The files of an audit's folder."""

REPORT, FINDINGS, EVIDENCE = "report.pdf", "findings.json", "evidence.json"
DECLARED, TUNED = "declared.json", "tuned.toml"

RECORDS = FINDINGS, EVIDENCE, DECLARED
"""These are also attached to the report, in this order."""
