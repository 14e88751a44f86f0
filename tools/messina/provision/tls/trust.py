"""The authorities that a host trusts, each as NAME.pem and, for Java, NAME.p12."""

from collections.abc import Mapping
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.serialization import pkcs12

from messina.core.errors import SITE, MessinaError
from messina.core.files import replace_file
from messina.provision.change import Change
from messina.provision.tls import pem

_OWN = "ca"


def ensure(directory: Path, wanted: Mapping[str, str], *, gated: bool, check: bool) -> Change:
    """With `gated`, refuse an own authority that hosts could not take up one at a time."""
    new = {name: pem.certificates(text, f"The authority {name}") for name, text in wanted.items()}
    old = {name: _read(directory / f"{name}.pem") for name in new}
    if gated and old.get(_OWN):
        _refuse_a_leap(old[_OWN], new[_OWN])
        _refuse_to_strand(directory, [known for known in old[_OWN] if known not in new[_OWN]])
    differing = [name for name in new if new[name] != old[name]]
    for name in () if check else differing:
        if not directory.exists():
            _make_readable(directory)
        entries = [pkcs12.PKCS12Certificate(c, b"%d" % n) for n, c in enumerate(new[name])]
        store = pkcs12.serialize_java_truststore(entries, pem.JAVA_STORE)
        replace_file(directory / f"{name}.p12", [store], 0o644)
        # Last, since it is what a rerun looks at.
        replace_file(directory / f"{name}.pem", [pem.of_certificates(new[name]).encode()], 0o644)
    return Change(
        {name: [*map(pem.describe, old[name])] for name in differing},
        {name: [*map(pem.describe, new[name])] for name in differing},
    )


def _read(path: Path) -> list[x509.Certificate]:
    try:
        return pem.certificates(path.read_text(), str(path))
    except (OSError, MessinaError):
        return []


def _refuse_a_leap(old: list[x509.Certificate], new: list[x509.Certificate]) -> None:
    """The first of each list signs. Hosts that have had their turn must accept the others."""
    if new[0] not in old or old[0] not in new:
        raise MessinaError(
            f"This host trusts {pem.describe(old[0])}, and could not talk to hosts that changed"
            f" straight to {pem.describe(new[0])}",
            "Restore messina_ca_certificate, and follow docs/security.md to change the authority"
            " in steps. To change it at once, with an outage, pass -e messina_health_gates=false.",
        )


def _refuse_to_strand(directory: Path, dropped: list[x509.Certificate]) -> None:
    for path in directory.glob("*.crt") if dropped else ():
        if any(pem.is_issued_by(own, issuer) for own in _read(path) for issuer in dropped):
            raise MessinaError(
                f"{path} is still from an authority that would no longer be trusted",
                f"Put the old authority back, last in messina_ca_certificate, and run {SITE}"
                " to its end. If the service has left this host, delete the file.",
            )


def _make_readable(directory: Path) -> None:
    if not directory.parent.exists():
        _make_readable(directory.parent)
    directory.mkdir(exist_ok=True)
    directory.chmod(0o755)  # whatever the umask
