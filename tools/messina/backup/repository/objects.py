"""Objects named by a hash of their content, and by the attempt that stored them.

So a name that was deleted is never used again, and a delete that lands late can do no harm.
"""

import hashlib
import re
import secrets
from collections.abc import Iterable, Iterator, Set
from itertools import islice

from messina.backup.repository.cipher import SALT_BYTES, Encrypted, ForgedError
from messina.backup.repository.documents import D, decode
from messina.backup.repository.keyring import Keyring
from messina.backup.repository.manifest import Blob, Fingerprint
from messina.backup.repository.transfers import (
    KEYS_PER_REQUEST,
    UNLIMITED,
    TransferLimit,
    in_parallel,
)
from messina.clients.s3.store import (
    DEFAULT_PUT,
    Content,
    MissingObjectError,
    PutOptions,
    Source,
    Store,
)
from messina.core.errors import DataError
from messina.core.retry import retried

_HINT = "Use another backup: `messina backup verify --deep ID` checks a backup first."
_TOO_FEW_TO_ASK = 2
"""Asking how long a listing is, and then making it, takes as many requests."""
_NAME = re.compile(r"/[0-9a-f]{2}/([0-9a-f]{64})\.([\w.-]+)\Z")


class DamagedObjectError(DataError):
    """An object is missing, or does not hold what its name says."""


class SourceChangedError(DataError):
    """The bytes that were read for sending are not those that were hashed."""


class Objects:
    def __init__(self, store: Store, keyring: Keyring, folder: str) -> None:
        self._store = store
        self._keyring = keyring
        self._folder = folder

    def key(self, blob: Blob) -> str:
        return f"{self._folder}/{blob.hash[:2]}/{blob.hash}.{blob.origin}"

    def holds(self, key: str) -> bool:
        return key.startswith(f"{self._folder}/")

    def identify(self, chunks: Iterable[bytes]) -> Fingerprint:
        digest, size = self._keyring.cipher.digest(), 0
        for chunk in chunks:
            digest.update(chunk)
            size += len(chunk)
        return Fingerprint(hash=digest.hexdigest(), size=size)

    def stored(self, beginning: str = "") -> Iterator[Blob]:
        """Every object whose hash begins so, with the size of its content if it is whole."""
        below = f"{beginning[:2]}/{beginning}" if beginning else ""
        for key, size in self._store.entries_beginning(f"{self._folder}/{below}"):
            if named := _NAME.fullmatch(key, len(self._folder)):
                size -= self._keyring.cipher.overhead
                yield Blob.model_construct(hash=named[1], origin=named[2], size=size)

    def find(self, hashes: Set[str], threads: int = 4) -> list[Blob]:
        """The objects with these hashes, by a request for each, or a listing if that is fewer."""
        if len(hashes) > _TOO_FEW_TO_ASK and len(hashes) > self._pages():
            return [blob for blob in self.stored() if blob.hash in hashes]
        each = in_parallel(lambda wanted: list(self.stored(wanted)), sorted(hashes), threads)
        return [blob for found in each for blob in found]

    def _pages(self) -> float:
        """About how many a listing has. Hashes are evenly spread, so one request tells."""
        sample = list(islice(self.stored("00"), KEYS_PER_REQUEST))
        last = sample[-1].hash if len(sample) == KEYS_PER_REQUEST else "00" + "f" * 62
        return len(sample) * 16**64 / (int(last, 16) + 1) / KEYS_PER_REQUEST

    @retried
    def put(
        self,
        blob: Blob,
        source: Source,
        put_options: PutOptions = DEFAULT_PUT,
        limit: TransferLimit = UNLIMITED,
    ) -> None:
        cipher, key, salt = self._keyring.cipher, self.key(blob), secrets.token_bytes(SALT_BYTES)
        changed = SourceChangedError("A file changed while it was read", "Check that node's disk.")

        def sealed() -> Iterator[bytes]:
            return cipher.seal(key, self._checked(source(), blob, changed), salt)

        checksum = _sha256(sealed()) if isinstance(cipher, Encrypted) else bytes.fromhex(blob.hash)
        content = Content(blob.size + cipher.overhead, checksum, lambda: limit.applied_to(sealed()))
        self._store.put(key, content, put_options)

    def put_bytes(self, body: bytes, origin: str, put_options: PutOptions = DEFAULT_PUT) -> Blob:
        blob = self.identify([body]).stored_by(origin)
        self.put(blob, lambda: [body], put_options)
        return blob

    def read(self, blob: Blob) -> Iterator[bytes]:
        """Yield the content. It is proven right only once the iteration ends without an error."""
        key = self.key(blob)
        damaged = DamagedObjectError(f"{self._store.url(key)} does not match its hash", _HINT)
        try:
            chunks = self._keyring.cipher.unseal(key, self._store.stream(key))
            yield from self._checked(chunks, blob, damaged)
        except ForgedError:
            raise damaged from None
        except MissingObjectError:
            raise DamagedObjectError(f"{self._store.url(key)} is missing", _HINT) from None

    @retried
    def read_bytes(self, blob: Blob) -> bytes:
        return b"".join(self.read(blob))

    def read_document(self, kind: type[D], blob: Blob) -> D:
        return decode(kind, self.read_bytes(blob), self._store.url(self.key(blob)))

    @retried
    def read_through(self, blob: Blob) -> None:
        """Raise `DamagedObjectError` unless every byte is right."""
        for _ in self.read(blob):
            pass

    def _checked(self, chunks: Iterable[bytes], blob: Blob, mismatch: DataError) -> Iterator[bytes]:
        """Pass chunks on, holding the last one back until the whole is known to be right."""
        digest, held, size = self._keyring.cipher.digest(), b"", 0
        for chunk in filter(None, chunks):
            if (size := size + len(chunk)) > blob.size:
                raise mismatch
            yield held
            digest.update(chunk)
            held = chunk
        if digest.hexdigest() != blob.hash:
            raise mismatch
        yield held


def hash_in(key: str) -> str:
    return key.rpartition("/")[2].partition(".")[0]


def origin_in(key: str) -> str:
    return key.rpartition("/")[2].partition(".")[2]


def _sha256(chunks: Iterable[bytes]) -> bytes:
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
    return digest.digest()
