"""TLS to the nodes: whom to trust, what to present, and which names a node may have."""

import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import Any, NoReturn, TypeVar

from messina.config.fields import Secret
from messina.config.services import ScyllaSettings, is_address
from messina.core.errors import MessinaError

_T = TypeVar("_T")
_IN_THE_INVENTORY = (
    "In the inventory, they are messina_outside_scylla.client_certificate and"
    " messina_scylla_client_key."
)


def context(settings: ScyllaSettings) -> ssl.SSLContext | None:
    if not settings.uses_tls:
        return None
    try:
        made = ssl.create_default_context(cafile=settings.ca)
    except OSError as error:
        raise MessinaError(
            f"Cannot read the certificates in {settings.ca}: {error}", "Check scylla.ca."
        ) from error
    made.check_hostname = settings.check_hostname
    if settings.client_certificate and settings.client_key:
        _present(made, settings.client_certificate, settings.client_key)
    return made


def _present(made: ssl.SSLContext, certificate: Secret, key: Secret) -> None:
    try:
        with _as_file(certificate) as chain, _as_file(key) as private:
            made.load_cert_chain(chain, private, password=_refuse_a_passphrase)
    except ssl.SSLError as error:
        fault = (
            "scylla.client_key is not the key of scylla.client_certificate"
            if error.reason in ("KEY_VALUES_MISMATCH", "NO_CERTIFICATE_ASSIGNED")
            else f"Cannot use scylla.client_certificate and scylla.client_key: {error}"
        )
        raise MessinaError(
            fault, f"Give each as PEM text, or as {{file: PATH}}. {_IN_THE_INVENTORY}"
        ) from None


def _refuse_a_passphrase() -> NoReturn:
    """OpenSSL would ask for it at the terminal."""
    raise MessinaError(
        "scylla.client_key has a passphrase",
        "Remove the passphrase with `openssl pkey`, and protect the key with `ansible-vault"
        " encrypt`.",
    )


@contextmanager
def _as_file(secret: Secret) -> Iterator[str]:
    """Python loads a key only from a path. This one has no name, so no crash leaves it behind."""
    text = secret.reveal()
    if secret.file:
        yield str(secret.file)
        return
    with TemporaryFile("w", encoding="utf-8") as file:
        file.write(text + "\n")
        file.seek(0)
        yield f"/dev/fd/{file.fileno()}"


class NodeNames:
    """A certificate must name its node's address, or a name that the cluster was given by.

    The driver knows nodes by address alone, and OpenSSL checks one name in a handshake. So a
    node's first connection may take a few, all before any password is sent.
    """

    def __init__(self, settings: ScyllaSettings) -> None:
        self._only = settings.server_name
        is_checked = settings.uses_tls and settings.check_hostname
        contacts = (host for host, _ in settings.contacts if is_checked)
        self._given = [host for host in contacts if not is_address(host)]
        self._found: dict[Any, str] = {}

    def connect(self, endpoint: Any, open_with: Callable[[dict[str, str] | None], _T]) -> _T:
        """`open_with` takes the driver's `ssl_options`."""
        if self._only or not self._given:
            return open_with({"server_hostname": self._only} if self._only else None)
        likeliest = self._found.get(endpoint, endpoint.address)
        *others, last = dict.fromkeys([likeliest, endpoint.address, *self._given])
        for name in others:
            try:
                return self._open(endpoint, name, open_with)
            except OSError as error:
                if not names_another(error):
                    raise
        return self._open(endpoint, last, open_with)

    def _open(self, endpoint: Any, name: str, open_with: Callable[[dict[str, str]], _T]) -> _T:
        connection = open_with({"server_hostname": name})
        self._found[endpoint] = name
        return connection


def names_another(error: object) -> bool:
    """The driver keeps only the text of OpenSSL's error."""
    return "mismatch, certificate is not valid for" in str(error)
