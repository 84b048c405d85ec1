"""One PAdES signature over a whole PDF. No time stamp or revocation list is ever fetched."""

import io
import logging
import warnings
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from cryptography.utils import CryptographyDeprecationWarning

from audit.common.errors import InputError
from audit.common.files import read_bytes
from audit.publishing.additions import additions
from audit.publishing.checks import Check

with warnings.catch_warnings(action="ignore", category=CryptographyDeprecationWarning):
    from pyhanko import keys
    from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
    from pyhanko.pdf_utils.reader import PdfFileReader
    from pyhanko.sign import fields, signers
    from pyhanko.sign.general import SigningError
    from pyhanko.sign.validation import validate_pdf_signature
    from pyhanko.sign.validation.status import SignatureCoverageLevel
    from pyhanko_certvalidator import ValidationContext
    from pyhanko_certvalidator.registry import SimpleCertificateStore

_PART = "Signature"
# Only a widget outside the page conforms to both PDF/A and PDF/UA.
_FIELD = fields.SigFieldSpec(
    _PART,
    readable_field_name="Signature of this document",
    invis_sig_settings=fields.InvisSigSettings(box_out_of_bounds=True),
)

logging.getLogger("pyhanko").addHandler(logging.NullHandler())


def read_certificates(path: Path) -> list[Any]:
    """The signer's comes first, and any others are its chain."""
    content = read_bytes(path)
    try:
        first, *chain = keys.load_certs_from_pemder_data(content)
        _ = first.native  # Parsing is lazy.
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is no X.509 certificate; give one as PEM or DER") from error
    return [first, *chain]


def is_signed(pdf: bytes) -> bool:
    return bool(_signatures(pdf))


def signed(pdf: bytes, key: Path, certificate: Path, passphrase: str | None) -> bytes:
    if found := additions(pdf):
        raise InputError(
            f"this PDF is no report or notice as it was written: {'; '.join(found[:5])}. Write it "
            "again with `report` or `notice`, and sign that"
        )
    own, *chain = read_certificates(certificate)
    if not own.not_valid_before <= datetime.now(UTC) <= own.not_valid_after:
        raise InputError(f"{certificate} is not valid today; sign with a current certificate")
    store = SimpleCertificateStore.from_certs(chain)  # type: ignore[no-untyped-call]
    signer = signers.SimpleSigner(own, _read_key(key, passphrase), store)
    details = signers.PdfSignatureMetadata(_PART, subfilter=fields.SigSeedSubFilter.PADES)
    # Typst ends its last line without a line break, and PDF/A wants one before the next object.
    writer, output = IncrementalPdfFileWriter(io.BytesIO(pdf + b"\n")), io.BytesIO()
    foreign = InputError(f"{key} is not the key of {certificate}; give a pair")
    try:
        signers.sign_pdf(writer, details, signer, new_field_spec=_FIELD, output=output)
    except (SigningError, TypeError, AssertionError) as error:
        raise foreign from error
    if check_signature(output.getvalue(), own)[0].status != "checked":
        raise foreign
    return output.getvalue()


def check_signature(pdf: bytes, expected: Any | None) -> list[Check]:
    """The signer's certificate must be the expected one itself, not one that it issued."""
    try:
        found = _signatures(pdf)
        fault = _fault(found) if found else None
    except Exception as error:  # A parser meets a damaged file with errors of every type.
        return [Check("mismatch", _PART, f"The PDF or its signature is damaged: {error}")]
    if fault:
        return [Check("mismatch", _PART, fault)]
    if found:
        return _signer(found[0].signer_cert, expected)
    if expected is not None:
        return [Check("mismatch", _PART, "A certificate was given, and the PDF is not signed.")]
    text = "The PDF is not signed. Anyone could have made it, or changed all its parts to agree."
    return [Check("not established", _PART, text)]


def _signatures(pdf: bytes) -> list[Any]:
    return list(PdfFileReader(io.BytesIO(pdf)).embedded_signatures)


def _fault(found: list[Any]) -> str | None:
    if len(found) > 1:
        return f"The PDF has {len(found)} signatures, and a report has one."
    offline = ValidationContext(trust_roots=[found[0].signer_cert], allow_fetching=False)
    status = validate_pdf_signature(found[0], offline, offline, skip_diff=True)
    if not status.intact:
        return "The PDF, in its pages or its attachments, was changed after it was signed."
    if not status.valid:
        return "The signature was not made with the key of its certificate."
    if status.coverage != SignatureCoverageLevel.ENTIRE_FILE:
        return "The PDF was changed or added to after it was signed."
    return None


def _signer(actual: Any, expected: Any | None) -> list[Check]:
    who = f"“{actual.subject.human_friendly}” (SHA-256 {actual.sha256.hex()})"
    if expected is None:
        text = (
            f"The signer is unknown. The whole PDF is signed in the name of {who}, but anyone can "
            "sign in any name. Get the signer's certificate yourself and give it as --certificate."
        )
        return [Check("not established", _PART, text)]
    if actual.dump() != expected.dump():
        return [Check("mismatch", _PART, f"It is by {who}, not by the certificate given.")]
    text = (
        "Not checked: whose the certificate is, whether it was revoked, and when the PDF was "
        f"signed. The certificate's validity ends on {actual.not_valid_after:%Y-%m-%d}."
    )
    return [
        Check("checked", _PART, f"The whole PDF is as it was signed with the certificate {who}."),
        Check("not established", "Certificate", text),
    ]


def _read_key(path: Path, passphrase: str | None) -> Any:
    content, secret = read_bytes(path), passphrase.encode() if passphrase else None
    try:
        return keys.load_private_key_from_pemder_data(content, secret)
    except (ValueError, TypeError) as error:
        raise InputError(
            f"{path} is no private key in PEM or DER, or its passphrase is not the one given; set "
            "UNLEARN_AUDIT_PASSPHRASE only for a key that has one"
        ) from error
