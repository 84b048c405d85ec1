"""The order of sections, for audits that trained their own models."""

from reports.findings import Findings
from reports.sections import certificate, comparison, methods, procedure, summary
from reports.typesetting.document import Block, Contents


def of_methods(findings: Findings) -> list[Block]:
    return [*summary.blocks(findings), Contents(), *_audit(findings)]


def of_file(findings: Findings) -> list[Block]:
    return [*certificate.sections(findings), *_audit(findings)]


def _audit(findings: Findings) -> list[Block]:
    return [*comparison.blocks(findings), *methods.blocks(findings), *procedure.blocks(findings)]
