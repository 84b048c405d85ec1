"""Checking a report, offline, and saying what that leaves open."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from audit.common.errors import InputError
from audit.common.files import Location, read_bytes
from audit.model_files.folders import model_sha256
from audit.publishing.attachments import Attachments, attached, pdf_path
from audit.publishing.checks import MODEL_FILE, Check, Verification
from audit.publishing.signatures import check_signature, read_certificates
from audit.verification.pages import check_folder, check_pages
from audit.verification.recompute import check_procedure, recompute
from audit.verification.refit import check_outputs
from reports.findings import AnyFindings, Findings
from reports.terminal import headlines
from reports.text import wording

if TYPE_CHECKING:
    from audit.config.audit_file import Source


def verify(
    report: Location,
    *,
    certificate: Location | None = None,
    model: Location | None = None,
    refit: bool = False,
    replay: "Source | None" = None,
) -> Verification:
    """Check a report. See docs/filing.md.

    Args:
        report: An audit's folder, or its PDF alone.
        certificate: The signer's, from a source that you trust.
        model: A file that should be the judged one.
        refit: Whether to fit the attacks again on the private outputs in the cache.
        replay: An audit file, with which to repeat a certificate's replay. Its code is run.

    Returns:
        Every check with its outcome. A mismatch is an outcome, and raises nothing.

    Raises:
        InputError: The report cannot be checked at all.
    """
    source = Path(report)
    path, folder = pdf_path(source), source if source.is_dir() else None
    signer = read_certificates(Path(certificate))[0] if certificate is not None else None
    pdf = read_bytes(path)
    if not pdf.startswith(b"%PDF-"):
        raise InputError(f"{path} is no PDF; give an audit's folder or its report.pdf")
    checks = check_signature(pdf, signer)
    try:
        attachments = attached(pdf, path)
        check_procedure(attachments)
        _ = attachments.declaration
    except InputError as error:
        if not Verification(checks).mismatches:
            raise
        return Verification([*checks, Check("not established", "All else", f"{error}.")])
    checks += _model(attachments.findings, model)
    checks += _contents(pdf, attachments, folder)
    if refit or attachments.findings.kind not in ("register", "replay"):
        checks.append(check_outputs(attachments) if refit else _unfitted(attachments.findings))
    checks += _replay(attachments.findings, model, replay, checks)
    premises = (text for _, text in wording.premises(attachments.findings))
    return Verification(checks, [*headlines(attachments.findings), *premises])


def _contents(pdf: bytes, attachments: Attachments, folder: Path | None) -> Iterator[Check]:
    if folder:
        yield check_folder(folder, attachments)
    yield from recompute(attachments)
    try:
        yield from check_pages(pdf, attachments, folder)
    except (ArithmeticError, LookupError, RuntimeError, ValueError) as error:
        yield Check("mismatch", "Pages", f"They cannot be compared with the records: {error}")


def _model(findings: AnyFindings, model: Location | None) -> list[Check]:
    judged, part = findings.certificate, MODEL_FILE
    if model is None:
        text = "No file was compared with the one that was judged; give it as --model."
        return [Check("not established", part, text)] if judged else []
    if judged is None:
        raise InputError(f"this report judges no model file, so it says nothing of {model}")
    if (found := model_sha256(Path(model))) != judged.model_sha256:
        text = f"{model} has the SHA-256 {found}, and the judged file {judged.model_sha256}."
        return [Check("mismatch", part, text)]
    return [Check("checked", part, f"{model} is the file whose verdict is: {judged.verdict}.")]


def _replay(
    findings: AnyFindings, model: Location | None, settings: "Source | None", checks: list[Check]
) -> list[Check]:
    if findings.kind != "replay":
        if settings is not None:
            raise InputError("this report does not rest on a replay; leave out --replay")
        return []
    if settings is not None and model is None:
        raise InputError("--replay needs the judged file; give it as --model")
    if settings is None or model is None:
        text = "Its outcome is taken as recorded. With the data and the code, --replay repeats it."
        return [Check("not established", "Replay", text)]
    if any(check.part == MODEL_FILE for check in Verification(checks).mismatches):
        return []
    from audit.api.repeat import repeated  # Only this needs torch.

    return [repeated(findings, Path(model), settings)]


def _unfitted(findings: AnyFindings) -> Check:
    text = "That the evidence came from real models' outputs is taken as recorded."
    if isinstance(findings, Findings):
        text += " With the audit's cache and key, --refit fits the attacks again."
    return Check("not established", "Scores", text)
