"""Certificates and keys as text, with errors that name where the text came from."""

from collections.abc import Iterable
from datetime import datetime, timezone
from typing import Any

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.serialization import Encoding

from messina.core.errors import MessinaError

# Java reads a store only with a password. It is the file's mode that protects a key.
STORE_PASSWORD = "messina"
JAVA_STORE = serialization.BestAvailableEncryption(STORE_PASSWORD.encode())


def _plain(text: str) -> bytes:
    return text.removeprefix("\ufeff").encode()


def certificates(text: str, origin: str) -> list[x509.Certificate]:
    try:
        return x509.load_pem_x509_certificates(_plain(text))
    except ValueError:
        raise MessinaError(
            f"{origin} holds no certificate in PEM",
            "Give the text, as in \"{{ lookup('file', 'ca.pem') }}\", and not a file's name.",
        ) from None


def key(text: str, origin: str) -> Any:
    try:
        return serialization.load_pem_private_key(_plain(text), password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        raise MessinaError(
            f"{origin} is not a private key in PEM",
            "Give the key's text without a passphrase, and keep the key in the Vault.",
        ) from None


def of_certificates(chain: Iterable[x509.Certificate]) -> str:
    return "".join(certificate.public_bytes(Encoding.PEM).decode() for certificate in chain)


def of_key(private: Any) -> str:
    form = serialization.PrivateFormat.PKCS8  # the only one that Java reads
    return str(private.private_bytes(Encoding.PEM, form, serialization.NoEncryption()).decode())


def of_public_key(private: Any) -> str:
    form = serialization.PublicFormat.SubjectPublicKeyInfo
    return str(private.public_key().public_bytes(Encoding.PEM, form).decode())


def describe(certificate: x509.Certificate) -> str:
    digest = certificate.fingerprint(hashes.SHA256()).hex()[:16]
    until = certificate.not_valid_after_utc.date()
    return f"{certificate.subject.rfc4514_string()}, until {until}, SHA-256 {digest}"


def is_issued_by(certificate: x509.Certificate, issuer: x509.Certificate) -> bool:
    try:
        certificate.verify_directly_issued_by(issuer)
    except (ValueError, TypeError, InvalidSignature):
        return False
    return True


def require_unexpired(certificate: x509.Certificate, origin: str) -> None:
    if certificate.not_valid_after_utc < datetime.now(timezone.utc):
        raise MessinaError(
            f"{origin} has expired: {describe(certificate)}", "docs/security.md says how to renew."
        )
