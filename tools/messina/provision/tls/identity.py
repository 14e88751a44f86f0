"""A service's key and certificate on its host. A key that is made here never leaves it."""

import grp
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives.serialization import pkcs12

from messina.core.errors import MessinaError
from messina.core.files import replace_file
from messina.provision.change import Change
from messina.provision.tls import authority, pem

_RENEWED_WITH_SHARE_LEFT = 1 / 3


@dataclass(frozen=True)
class Identity:
    """One file holds both key and chain, so that a service never finds them out of step."""

    path: Path
    group: str

    def request(
        self, names: Sequence[str], trusted: str, *, renew: bool, check: bool
    ) -> dict[str, Any] | None:
        """What the authority is to sign, or None if the present certificate will do."""
        names = _with_addresses(names)
        issuer = pem.certificates(trusted, "messina_ca_certificate")[0]
        if not renew and (chain := self._chain()) and _will_do(chain[0], names, issuer):
            return None
        key = authority.new_key()
        if not check:
            replace_file(self._next_key, [pem.of_key(key).encode()])
        return {"names": names, "public_key": pem.of_public_key(key)}

    def install(self, certificate: str, key: str | None, address: str, *, check: bool) -> Change:
        """Without `key`, it is the one that `request` made."""
        chain = pem.certificates(certificate, "messina_host_certificate")
        private = pem.key(key or self._next_key.read_text(), "messina_host_key")
        _require_usable(chain[0], private, address)
        change = Change(
            {"chain": [*map(pem.describe, self._chain())]}, {"chain": [*map(pem.describe, chain)]}
        )
        if change.changed and not check:
            group = grp.getgrnam(self.group).gr_gid
            store = pkcs12.serialize_key_and_certificates(
                b"host", private, chain[0], list(chain[1:]), pem.JAVA_STORE
            )
            replace_file(self.path.with_suffix(".p12"), [store], 0o640, group)
            text = pem.of_key(private) + pem.of_certificates(chain)
            replace_file(self.path, [text.encode()], 0o640, group)
            # For the exporter, which must not read the key.
            public = pem.of_certificates(chain).encode()
            replace_file(self.path.with_suffix(".crt"), [public], 0o644)
            self._next_key.unlink(missing_ok=True)
        return change

    @property
    def _next_key(self) -> Path:
        return self.path.with_suffix(".next")

    def _chain(self) -> list[x509.Certificate]:
        try:
            return pem.certificates(self.path.read_text(), str(self.path))
        except (OSError, MessinaError):
            return []


def check_own(certificate: str, trusted: str, address: str, *, peer: bool, by_ip: bool) -> None:
    """ScyllaDB takes up a new file at once, on every node, so no gate would catch a bad one."""
    own, *rest = pem.certificates(certificate, "messina_host_certificate")
    authorities, link = pem.certificates(trusted, "messina_ca_certificate"), own
    while not any(pem.is_issued_by(link, issuer) for issuer in authorities):
        if not (rest and pem.is_issued_by(link, rest[0])):
            raise MessinaError(
                f"Nothing in messina_ca_certificate vouches for {pem.describe(link)}",
                "List the intermediate certificates after the host's own, in order.",
            )
        link = rest.pop(0)
        pem.require_unexpired(link, "An intermediate of messina_host_certificate")
    needed = set(authority.key_uses(is_peer=peer))
    for extension in own.extensions:
        if isinstance(uses := extension.value, x509.ExtendedKeyUsage) and needed - set(uses):
            raise MessinaError(
                "messina_host_certificate lacks the usage serverAuth, or a peer's clientAuth",
                "Have the certificate issued for both usages.",
            )
    spellings = authority.alternative_names(_with_addresses([address]))
    if by_ip and _names(own).isdisjoint(n for n in spellings if isinstance(n, x509.IPAddress)):
        raise MessinaError(
            f"messina_host_certificate lacks the IP address of {address}, which CQL drivers check",
            "Have the certificate issued with that alternative name.",
        )


def _with_addresses(names: Sequence[str]) -> list[str]:
    """CQL drivers check a node by its address, so that of the first name is added."""
    try:
        found = {str(entry[4][0]) for entry in socket.getaddrinfo(names[0], None)}
    except OSError:
        found = set()
    return list(dict.fromkeys([*names, *sorted(found)]))


def _will_do(certificate: x509.Certificate, names: Sequence[str], issuer: x509.Certificate) -> bool:
    if not pem.is_issued_by(certificate, issuer):
        return False
    begins, ends = certificate.not_valid_before_utc, certificate.not_valid_after_utc
    is_fresh = ends - datetime.now(timezone.utc) > (ends - begins) * _RENEWED_WITH_SHARE_LEFT
    return is_fresh and set(authority.alternative_names(names)) <= _names(certificate)


def _names(certificate: x509.Certificate) -> set[x509.GeneralName]:
    try:
        found = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName)
    except x509.ExtensionNotFound:
        return set()
    return {
        x509.DNSName(n.value.lower()) if isinstance(n, x509.DNSName) else n for n in found.value
    }


def _require_usable(certificate: x509.Certificate, key: Any, address: str) -> None:
    if certificate.public_key() != key.public_key():
        raise MessinaError(
            "messina_host_key is not the key of the first certificate in messina_host_certificate",
            "Put the host's own certificate first.",
        )
    pem.require_unexpired(certificate, "messina_host_certificate")
    wildcard = f"*.{address.partition('.')[2]}"
    spellings = authority.alternative_names([address, wildcard] if "." in address else [address])
    if _names(certificate).isdisjoint(spellings):
        raise MessinaError(
            f"messina_host_certificate does not name {address}, so no client would accept it",
            "Have the certificate issued with that alternative name, or set messina_address to a"
            " name that the certificate has.",
        )
