"""The certificate authority: making one, and signing with it. Its key stays on the controller."""

import ipaddress
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta, timezone
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from messina.core.errors import MessinaError
from messina.provision.tls import pem

_OUR_NAME = "Messina CA"
_AUTHORITY_DAYS = 3650
_CLOCK_SKEW = timedelta(days=1)


def new_key() -> ec.EllipticCurvePrivateKey:
    return ec.generate_private_key(ec.SECP256R1())


def new() -> tuple[str, str]:
    """A certificate and its key, as PEM."""
    key = new_key()
    # Java picks an issuer by its name, so two that are trusted together must differ.
    name = _name(f"{_OUR_NAME} {x509.random_serial_number() % 2**32:08x}")
    certificate = (
        _draft(name, name, key.public_key(), _AUTHORITY_DAYS, signs_others=True)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .sign(key, hashes.SHA256())
    )
    return pem.of_certificates([certificate]), pem.of_key(key)


def is_ours(certificate: x509.Certificate) -> bool:
    return certificate.subject.rfc4514_string().startswith(f"CN={_OUR_NAME} ")


def signer(trusted: str, key: str) -> tuple[x509.Certificate, Any]:
    """The first of the trusted certificates, which is the one that signs, and its key."""
    certificate = pem.certificates(trusted, "messina_ca_certificate")[0]
    private = pem.key(key, "messina_ca_key")
    if certificate.public_key() != private.public_key():
        raise MessinaError(
            "messina_ca_key is not the key of the first certificate in messina_ca_certificate",
            "Put the certificate of the authority that signs first in messina_ca_certificate.",
        )
    pem.require_unexpired(certificate, "messina_ca_certificate")
    return certificate, private


def sign(
    trusted: str,
    key: str,
    public_key: str,
    *,
    subject: str,
    names: Sequence[str],
    is_peer: bool,
    days: int,
) -> str:
    """A chain for a service. Only a peer's certificate can also log in to others of its kind."""
    issuer, private = signer(trusted, key)
    uses = key_uses(is_peer=is_peer)
    holder = serialization.load_pem_public_key(public_key.encode())
    certificate = (
        _draft(_name(subject), issuer.subject, holder, days, signs_others=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage(uses), critical=False)
        .add_extension(x509.SubjectAlternativeName(alternative_names(names)), critical=False)
        .add_extension(_key_identifier(issuer), critical=False)
        .sign(private, hashes.SHA256())
    )
    is_root = issuer.issuer == issuer.subject
    return pem.of_certificates([certificate] if is_root else [certificate, issuer])


def key_uses(*, is_peer: bool) -> list[x509.ObjectIdentifier]:
    server = [ExtendedKeyUsageOID.SERVER_AUTH]
    return [*server, ExtendedKeyUsageOID.CLIENT_AUTH] if is_peer else server


def alternative_names(names: Iterable[str]) -> list[x509.GeneralName]:
    found: list[x509.GeneralName] = []
    for name in names:
        try:
            found.append(x509.IPAddress(ipaddress.ip_address(name)))
        except ValueError:
            found.append(x509.DNSName(name.lower().encode("idna").decode()))
    return list(dict.fromkeys(found))


def _name(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, text)])


def _key_identifier(issuer: x509.Certificate) -> x509.AuthorityKeyIdentifier:
    """The issuer's own, since a user's authority may have derived it in another way."""
    try:
        own = issuer.extensions.get_extension_for_class(x509.SubjectKeyIdentifier).value
    except x509.ExtensionNotFound:
        own = x509.SubjectKeyIdentifier.from_public_key(issuer.public_key())
    return x509.AuthorityKeyIdentifier.from_issuer_subject_key_identifier(own)


def _draft(
    subject: x509.Name, issuer: x509.Name, public_key: Any, days: int, *, signs_others: bool
) -> x509.CertificateBuilder:
    now = datetime.now(timezone.utc)
    usage = x509.KeyUsage(
        digital_signature=True,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        key_cert_sign=signs_others,
        crl_sign=signs_others,
        encipher_only=False,
        decipher_only=False,
    )
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(issuer)
        .public_key(public_key)
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - _CLOCK_SKEW)
        .not_valid_after(now + timedelta(days))
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(public_key), critical=False)
    )
