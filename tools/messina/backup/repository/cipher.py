"""How content is named and stored: plainly, or under the repository's key."""

import hashlib
import hmac
from collections.abc import Iterable, Iterator
from typing import Protocol

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import ciphers

SALT_BYTES = 32
_TAG_BYTES = 16
_NONCE = bytes(12)  # each message has a key of its own


class ForgedError(Exception):
    """Encrypted content was changed, moved to another name, or made with another key."""


class Digest(Protocol):
    def update(self, chunk: bytes, /) -> None: ...
    def hexdigest(self) -> str: ...


class Plain:
    overhead = 0
    """The bytes that sealing adds."""

    def digest(self) -> Digest:
        return hashlib.sha256()

    def seal(self, name: str, chunks: Iterable[bytes], salt: bytes) -> Iterator[bytes]:
        return iter(chunks)

    def unseal(self, name: str, chunks: Iterable[bytes]) -> Iterator[bytes]:
        return iter(chunks)


class Encrypted:
    """One AES-256-GCM message for each object, bound to its name: salt, ciphertext, tag."""

    overhead = SALT_BYTES + _TAG_BYTES

    def __init__(self, key: bytes) -> None:
        self.key = key

    def digest(self) -> Digest:
        """Keyed, so that an object's name does not confirm a guess at its content."""
        return hmac.new(self._derive(b"names"), digestmod="sha256")

    def seal(self, name: str, chunks: Iterable[bytes], salt: bytes) -> Iterator[bytes]:
        """Use a random salt, and the same one again only for the same content."""
        encryptor = self._cipher(salt).encryptor()
        encryptor.authenticate_additional_data(name.encode())
        yield salt
        yield from map(encryptor.update, chunks)
        yield encryptor.finalize() + encryptor.tag

    def unseal(self, name: str, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """What it yields is proven only once the iteration ends without `ForgedError`."""
        chunks, held = iter(chunks), b""
        while len(held) < self.overhead:
            if (chunk := next(chunks, None)) is None:
                raise ForgedError
            held += chunk
        decryptor = self._cipher(held[:SALT_BYTES]).decryptor()
        decryptor.authenticate_additional_data(name.encode())
        held = held[SALT_BYTES:]
        for chunk in chunks:
            held += chunk
            yield decryptor.update(held[:-_TAG_BYTES])
            held = held[-_TAG_BYTES:]
        last = decryptor.update(held[:-_TAG_BYTES])
        try:
            yield last + decryptor.finalize_with_tag(held[-_TAG_BYTES:])
        except InvalidTag:
            raise ForgedError from None

    def _cipher(self, salt: bytes) -> "ciphers.Cipher[ciphers.modes.GCM]":
        algorithm = ciphers.algorithms.AES256(self._derive(b"content" + salt))
        return ciphers.Cipher(algorithm, ciphers.modes.GCM(_NONCE))

    def _derive(self, purpose: bytes) -> bytes:
        return hmac.digest(self.key, purpose, "sha256")


Cipher = Plain | Encrypted
