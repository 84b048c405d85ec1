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
from audit.storage.files import place
from audit.storage.keyed_hash import key_path, keyer
from audit.storage.person_results import read_results
from audit.verification.pages import check_folder
from audit.verification.recompute import check_procedure, recompute
from reports.file_names import DECLARED
from reports.findings import AnyFindings, Declaration, JudgedFile, Predecessor
from reports.notice import OwnResult, render_notice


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
    results: Location,
    *,
    out: Location,
    id: str | int | None = None,
    recipient: str | None = None,
    reference: str | None = None,
) -> Path:
    """Write one page for one person. It reassures only someone who was cleared.

    Args:
        results: The folder that `certify` wrote, or its PDF.
        out: A new file outside that folder.
        id: The person's id, or their row's number where the data has no ids. The notice then
            gives their own result, which takes the cache and the hash key that `certify` had.
        recipient: How to name the person, in 1 to 200 characters; by default, by the id. Without
            an id, that their data was in the request is shown as declared, and the notice
            reassures only if everyone was cleared.
        reference: Of this person's request.

    Returns:
        The notice's path.

    Raises:
        InputError: The report judges no file or does not verify, the id was not in the request or
            never in the data, or `recipient` or `out` is unfit.
    """
    source, path = Path(results), Path(out)
    attachments = read_report(pdf_path(source))
    findings = attachments.findings
    if (certificate := findings.certificate) is None:
        raise InputError(
            f"{source} judges no model file, so it says nothing of a model that concerns a person; "
            "run certify first"
        )
    if recipient is None and id is None:
        raise InputError("say whom the notice is for: give the person's id with --id")
    name = str(id) if recipient is None else recipient
    if not 0 < len(name.strip()) <= 200:
        raise InputError(f"recipient = {name!r:.60}; give 1 to 200 characters")
    if source.is_dir() and source.resolve() in path.resolve().parents:
        raise InputError(f"{path} would name a person in a folder for outsiders; put it elsewhere")
    _refuse_mismatches(source, verify(source).checks)
    own = None if id is None else _own_result(str(id), findings.provenance.plan_sha256, certificate)
    # The report's other facts, its reference above all, may be another person's.
    parties = Declaration(**attachments.declaration.model_dump(include={"controller", "tested_by"}))
    facts = attachments.findings_sha256, name, _declared(parties, reference=reference)
    write_new(path, render_notice(findings, certificate, *facts, own), 0o600)
    return path


def _own_result(name: str, plan_sha256: str, certificate: JudgedFile) -> OwnResult:
    # Reading tables takes libraries that no other document needs.
    from audit.data.requested import id_key

    if certificate.people is None:
        raise InputError(
            "this certificate tested the request only as a whole, so it has no result for one "
            "person; run certify again"
        )
    missing = InputError(
        f"the cache in {place('')} lacks this certificate's results by person or their key, or "
        "holds them damaged; set UNLEARN_AUDIT_CACHE and UNLEARN_AUDIT_HASH_KEY as they were for "
        "certify, or run certify again"
    )
    if not key_path().exists():
        raise missing
    try:
        stored = read_results(plan_sha256, certificate.model_sha256, certificate.people)
    except (OSError, ValueError) as error:
        raise missing from error
    key = id_key(name, stored.exact_ids, keyer())
    result = stored.results.get(key)
    if result is None:
        raise InputError(
            f"id = {name!r:.60} is not among the people of this certificate; check its spelling, "
            "and that the hash key is the one that certify had"
        )
    if result == "unknown":
        raise InputError(
            f"id = {name!r:.60} was requested, but never seen in the data. If it is mistyped, the "
            "model may still hold the person; correct it in the request, and certify again"
        )
    return OwnResult(result, key in stored.with_other_rows)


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
