"""Issuing documents from a finished audit: the report again, its signature, a person's notice."""

from datetime import date
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from audit.api.verify import verify
from audit.common.errors import InputError
from audit.common.files import Location, prepare, read_bytes, write_new
from audit.publishing import output_folder
from audit.publishing.attachments import Attachments, attached, pdf_path, read_folder, read_report
from audit.publishing.checks import Check, Verification
from audit.publishing.signatures import is_signed, signed
from audit.storage.cache import write_whole
from audit.verification.pages import check_folder
from audit.verification.recompute import check_procedure, recompute
from reports.file_names import DECLARED
from reports.findings import AnyFindings, Declaration, Predecessor
from reports.notice import render_notice


def report(
    results: Location,
    *,
    controller: str | None = None,
    commissioned_by: str | None = None,
    tested_by: str | None = None,
    reference: str | None = None,
    received: date | str | None = None,
    unlearned: date | str | None = None,
    predecessor: Location | None = None,
) -> AnyFindings:
    """Render a folder's report again, unsigned, with these facts added to those declared before.

    Nothing is trained and the findings do not change. The earlier report is kept under `earlier`.

    Args:
        results: The folder that an audit wrote.
        controller: Who answers for the data.
        commissioned_by: Who asked for the test.
        tested_by: Who ran it.
        reference: The request's reference.
        received: The date on which the request was received.
        unlearned: The date on which the model was unlearned.
        predecessor: An earlier report that this one follows.

    Returns:
        The folder's findings.

    Raises:
        InputError: The folder does not verify, or a fact is unfit.
    """
    out = Path(results)
    if not out.is_dir():
        raise InputError(f"{out} is no folder; give the one that an audit wrote")
    attachments = read_folder(out)
    check_procedure(attachments)
    checks = recompute(attachments)
    if pdf_path(out).exists():
        checks.append(check_folder(out, read_report(pdf_path(out))))
    _refuse_mismatches(out, checks)
    declaration = _declared(
        attachments.declaration,
        controller=controller,
        commissioned_by=commissioned_by,
        tested_by=tested_by,
        reference=reference,
        received=received,
        unlearned=unlearned,
        predecessor=predecessor and _predecessor(Path(predecessor), attachments),
    )
    files = dict(attachments.files)
    if declaration != Declaration():
        files[DECLARED] = declaration.model_dump_json(indent=1).encode()
    prepare(out)
    output_folder.publish(out, attachments.findings, files)
    return attachments.findings


def sign(
    document: Location, *, key: Location, certificate: Location, passphrase: str | None = None
) -> Path:
    """Sign a folder's report, or a PDF, in place.

    Args:
        document: An audit's folder, or a PDF.
        key: The private key's file.
        certificate: The file of that key's certificate.
        passphrase: For an encrypted key.

    Returns:
        The signed PDF's path.

    Raises:
        InputError: The report does not verify or is signed already, or the key cannot be used.
    """
    path = pdf_path(Path(document))
    pdf = read_bytes(path)
    if attached(pdf, path).files:
        _refuse_mismatches(path, verify(document).checks)
    if is_signed(pdf):
        raise InputError(f"{path} is signed already; render it again for another signature")
    content = signed(pdf, Path(key), Path(certificate), passphrase)
    prepare(path.parent)
    mode = path.stat().st_mode
    write_whole(path, content)
    path.chmod(mode)
    return path


def notice(
    results: Location, *, recipient: str, out: Location, reference: str | None = None
) -> Path:
    """Write one page on a certificate's verdict for one person.

    That the person's data was in the request is shown as declared.

    Args:
        results: The folder that `certify` wrote, or its PDF.
        recipient: The person, in 1 to 200 characters.
        out: A new file outside that folder.
        reference: Of this person's request.

    Returns:
        The notice's path.

    Raises:
        InputError: The report judges no file or does not verify, or `recipient` or `out` is unfit.
    """
    source, path = Path(results), Path(out)
    attachments = read_report(pdf_path(source))
    findings = attachments.findings
    if findings.kind != "audit" or findings.certificate is None:
        raise InputError(
            f"{source} judges no model file, so it says nothing of a model that concerns a person; "
            "run certify first"
        )
    if not 0 < len(recipient.strip()) <= 200:
        raise InputError(f"recipient = {recipient!r:.60}; give 1 to 200 characters")
    if source.is_dir() and source.resolve() in path.resolve().parents:
        raise InputError(f"{path} would name a person in a folder for outsiders; put it elsewhere")
    _refuse_mismatches(source, verify(source).checks)
    # The report's other facts, its reference above all, may be another person's.
    parties = Declaration(**attachments.declaration.model_dump(include={"controller", "tested_by"}))
    facts = attachments.findings_sha256, recipient, _declared(parties, reference=reference)
    write_new(path, render_notice(findings, findings.certificate, *facts), 0o600)
    return path


def _refuse_mismatches(source: Path, checks: list[Check]) -> None:
    if found := Verification(checks).mismatches:
        raise InputError(*(f"{source} does not verify. {each.part}: {each.text}" for each in found))


def _declared(earlier: Declaration, **facts: Any) -> Declaration:
    given = {name: fact for name, fact in facts.items() if fact is not None}
    try:
        return Declaration.model_validate(dict(earlier) | given)
    except ValidationError as error:
        faults = (f"{e['loc'][0]} = {e['input']!r:.60}: {e['msg']}" for e in error.errors())
        raise InputError(*faults) from error


def _predecessor(source: Path, successor: Attachments) -> Predecessor:
    earlier = read_report(source)
    created = earlier.findings.provenance.created
    is_same = earlier.findings_sha256 == successor.findings_sha256
    if is_same or created > successor.findings.provenance.created:
        raise InputError(f"{source} is no earlier audit than {successor.source}; give one that is")
    return Predecessor(created=created, findings_sha256=earlier.findings_sha256)
