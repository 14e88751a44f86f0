"""The repository's descriptor, which holds its one key, wrapped under a passphrase."""

import secrets
import threading
from datetime import datetime

from cryptography.hazmat.primitives.kdf.scrypt import Scrypt
from cryptography.hazmat.primitives.keywrap import InvalidUnwrap, aes_key_unwrap, aes_key_wrap
from pydantic import Field

from messina.backup.repository.cipher import Cipher, Encrypted, Plain
from messina.backup.repository.documents import Document, Part, decode
from messina.clients.s3.conditions import require_conditional_writes
from messina.clients.s3.store import PutOptions, Store
from messina.config.backup import BackupSettings
from messina.core.errors import DataError, MessinaError

DESCRIPTOR_KEY = "repository.json"
_ENCRYPTION = "encryption"
_SHORTEST_PASSPHRASE = 16
_HEX = r"^([0-9a-f]{2})+$"


class WrappedKey(Part):
    """AES key wrap (RFC 3394), under scrypt of the passphrase."""

    salt: str = Field(pattern=_HEX)
    scrypt_n: int = Field(default=2**15, ge=2, le=2**20)
    key: str = Field(pattern=_HEX)


class Descriptor(Document):
    requires: tuple[str, ...] = ()
    """Features that a program must know to use this repository safely."""
    encryption: WrappedKey | None = None


class Keyring:
    def __init__(self, store: Store, settings: BackupSettings) -> None:
        self._store = store
        self._settings = settings
        self._making = threading.Lock()
        self._cipher = self._open()

    @property
    def cipher(self) -> Cipher:
        """The first use of a new repository settles whether it is encrypted, and its key."""
        with self._making:
            self._cipher = self._cipher or self._open() or self._create(self._new_cipher())
            return self._cipher

    @property
    def exists(self) -> bool:
        return self._cipher is not None

    @property
    def is_encrypted(self) -> bool:
        return isinstance(self.cipher, Encrypted)

    def share_key_of(self, other: "Keyring") -> None:
        """For a copy, whose objects must have the original's names."""
        self._cipher = self._cipher or self._open() or self._create(other.cipher)
        if getattr(self._cipher, "key", None) != getattr(other.cipher, "key", None):
            raise MessinaError(
                f"{self._store.url('')} is the copy of another repository, with another key",
                "Give backup_copy.repository a new prefix.",
            )

    def rewrap(self, locked_until: datetime | None) -> bool:
        """Put the key under `encryption_key` alone. False if it was there already."""
        found = self._store.get(DESCRIPTOR_KEY)
        wrapped = found and decode(Descriptor, found.body, self._url).encryption
        if not found or not wrapped or _unwrap(wrapped, self._passphrases()[0]):
            return False
        body = self._describe(self.cipher).encode()
        if not self._store.put_if(DESCRIPTOR_KEY, body, found.version, PutOptions(locked_until)):
            raise MessinaError(f"{self._url} changed meanwhile", "Run this again.")
        return True

    def _open(self) -> Cipher | None:
        if (found := self._store.get(DESCRIPTOR_KEY)) is None:
            return None
        descriptor, passphrases = decode(Descriptor, found.body, self._url), self._passphrases()
        if unknown := set(descriptor.requires) - {_ENCRYPTION}:
            raise MessinaError(
                f"{self._store.url('')} uses {', '.join(unknown)}, which this release lacks",
                "Upgrade Messina on this host.",
            )
        if descriptor.encryption is None:
            # Or whoever can write to the store could switch encryption off.
            if passphrases and not self._settings.allow_unencrypted:
                raise MessinaError(
                    f"{self._store.url('')} was made without encryption, which cannot be added",
                    "Give the repository a new prefix. To keep using this repository unencrypted,"
                    " set messina_backup_allow_unencrypted (backup.allow_unencrypted) to true.",
                )
            return Plain()
        for passphrase in passphrases:
            if key := _unwrap(descriptor.encryption, passphrase):
                return Encrypted(key)
        problem = "is not its key" if passphrases else "is not set"
        raise MessinaError(
            f"{self._store.url('')} is encrypted, and backup.encryption_key {problem}",
            "Set messina_backup_encryption_key. During a rotation, give the old key as"
            " messina_backup_previous_encryption_key.",
        )

    def _new_cipher(self) -> Cipher:
        if not self._settings.encryption_key:
            return Plain()
        if any(self._store.entries("backups")):
            raise DataError(
                f"{self._url} is missing, and it holds the key to the backups beside it",
                "Put that object back from an earlier version in the bucket, or from the second"
                " copy.",
            )
        return Encrypted(secrets.token_bytes(32))

    def _create(self, cipher: Cipher) -> Cipher:
        descriptor = self._describe(cipher)
        require_conditional_writes(self._store)
        self._store.put_if(DESCRIPTOR_KEY, descriptor.encode(), None)
        if (winner := self._open()) is None:
            raise MessinaError(
                f"{self._url} was written, but cannot be read back",
                "Check that the store is healthy, and that nothing else deletes from it.",
            )
        return winner

    def _describe(self, cipher: Cipher) -> Descriptor:
        if not isinstance(cipher, Encrypted):
            return Descriptor()
        if len(passphrase := self._passphrases()[0]) < _SHORTEST_PASSPHRASE:
            raise MessinaError(
                f"backup.encryption_key has fewer than {_SHORTEST_PASSPHRASE} characters",
                "Make a key with `openssl rand -base64 32`, and keep a copy outside the cluster.",
            )
        recipe = WrappedKey(salt=secrets.token_hex(16), key="00")
        key = aes_key_wrap(_stretch(recipe, passphrase), cipher.key).hex()
        return Descriptor(
            requires=(_ENCRYPTION,), encryption=recipe.model_copy(update={"key": key})
        )

    def _passphrases(self) -> list[str]:
        given = (self._settings.encryption_key, self._settings.previous_encryption_key)
        return [secret.reveal() for secret in given if secret]

    @property
    def _url(self) -> str:
        return self._store.url(DESCRIPTOR_KEY)


def _unwrap(wrapped: WrappedKey, passphrase: str) -> bytes | None:
    try:
        return aes_key_unwrap(_stretch(wrapped, passphrase), bytes.fromhex(wrapped.key))
    except (InvalidUnwrap, ValueError):
        return None


def _stretch(recipe: WrappedKey, passphrase: str) -> bytes:
    return Scrypt(bytes.fromhex(recipe.salt), 32, recipe.scrypt_n, 8, 1).derive(passphrase.encode())
