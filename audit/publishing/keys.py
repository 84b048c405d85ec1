"""Signing keys and certificates."""

import os
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from audit.common.errors import InputError
from audit.common.files import Location, write_new

_BITS = 3072
"""Of RSA: elliptic curves belong to PDF 2.0, and PDF/A-3 rests on PDF 1.7."""
_VALID_FOR = timedelta(days=3650)
_LONGEST_NAME = 64
_OTHER_USES = (
    *("key_encipherment", "data_encipherment", "key_agreement", "key_cert_sign", "crl_sign"),
    *("encipher_only", "decipher_only"),
)


@dataclass(frozen=True)
class SigningKey:
    key: Path
    certificate: Path
    fingerprint: str
    """The certificate's SHA-256, for a reader to confirm by another channel."""


def make_key(name: str, out: Location, *, passphrase: str | None = None) -> SigningKey:
    """Write a new RSA key and a self-signed certificate into `out`. No file is overwritten.

    Args:
        name: The signer's, as the certificate will show it.
        out: The folder for both files.
        passphrase: Encrypts the key.

    Returns:
        The two paths and the certificate's SHA-256 fingerprint.

    Raises:
        InputError: The name is unfit, or one of the files exists.
    """
    if not (name.strip() and name.isprintable() and len(name.encode()) <= _LONGEST_NAME):
        raise InputError(f"name = {name!r}; give a printable name of 1 to {_LONGEST_NAME} bytes")
    paths = Path(out, "signing-key.pem"), Path(out, "certificate.pem")
    if present := [path for path in paths if os.path.lexists(path)]:
        raise InputError(f"{present[0]} exists and is never overwritten; choose another folder")
    key, pem = rsa.generate_private_key(65537, _BITS), serialization.Encoding.PEM
    certificate = _self_signed(name, key)
    lock = (
        serialization.BestAvailableEncryption(passphrase.encode())
        if passphrase
        else serialization.NoEncryption()
    )
    write_new(paths[0], key.private_bytes(pem, serialization.PrivateFormat.PKCS8, lock), 0o600)
    write_new(paths[1], certificate.public_bytes(pem), 0o644)
    return SigningKey(*paths, certificate.fingerprint(hashes.SHA256()).hex())


def _self_signed(name: str, key: rsa.RSAPrivateKey) -> x509.Certificate:
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    now, serial = datetime.now(UTC), x509.random_serial_number()
    uses = x509.KeyUsage(True, True, **dict.fromkeys(_OTHER_USES, False))
    return (
        x509.CertificateBuilder(subject, subject, key.public_key(), serial)
        .not_valid_before(now)
        .not_valid_after(now + _VALID_FOR)
        .add_extension(uses, critical=True)
        .sign(key, hashes.SHA256())
    )
