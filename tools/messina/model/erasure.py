"""Erasures as the register keeps them: by keyed hashes, with no value of any key."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from messina.core.errors import SITE, MessinaError
from messina.model.hash_key import HashKey
from messina.model.row_keys import PARTITION_BYTES, TOKEN_BYTES, row_key_of, token_of
from messina.model.table import Table


class WrongHashKeyError(MessinaError):
    def __init__(self, table: str) -> None:
        super().__init__(
            f"{table} has erasures, and the hash key here is missing or is not the one that they"
            " were made with",
            f"Put messina_hash_key back, and run {SITE}. If the key is lost, see docs/erasure.md.",
        )


@dataclass(frozen=True)
class ErasedKey:
    """`cdc_metadata.erased_keys` explains the fields. The hashes are in hexadecimal."""

    partition: str
    digest: str
    length: int
    record_key_digest: str
    masked_token: int
    erased_through: int
    was_found: bool


@dataclass(frozen=True)
class Erasure:
    """Of some keys of one table, or else of one of its columns."""

    table: str
    id: str
    erased_at: datetime
    operator: str
    host: str
    reason: str
    key_id: str
    column: str | None = None
    dropped_at: int | None = None
    keys: tuple[ErasedKey, ...] = ()


def erased_key(
    key: HashKey, prefix: bytes, record_key: str, through: int, *, was_found: bool
) -> ErasedKey:
    """Of the rows whose row keys begin with `prefix`."""
    partition, record = key.hash(prefix[:PARTITION_BYTES]), key.hash(record_key.encode())
    masked = int.from_bytes(prefix[:TOKEN_BYTES], "big", signed=True) ^ _mask(key, partition)
    return ErasedKey(partition, key.hash(prefix), len(prefix), record, masked, through, was_found)


def _token(key: HashKey, erased: ErasedKey) -> int:
    plain = erased.masked_token ^ _mask(key, erased.partition)
    return token_of(plain.to_bytes(TOKEN_BYTES, "big", signed=True))


def _mask(key: HashKey, partition: str) -> int:
    mask = bytes.fromhex(key.hash(bytes.fromhex(partition)))
    return int.from_bytes(mask[:TOKEN_BYTES], "big", signed=True)


class Register:
    """One table's erasures, to look rows up in."""

    def __init__(self, erasures: Sequence[Erasure], key: HashKey) -> None:
        self._key = key
        self._erasures = erasures
        self.by_token: dict[int, list[ErasedKey]] = defaultdict(list)
        for erasure in erasures:
            if erasure.keys and erasure.key_id != key.id:
                raise WrongHashKeyError(erasure.table)
            for erased in erasure.keys:
                self.by_token[_token(key, erased)].append(erased)

    def __len__(self) -> int:
        return len({key.digest for keys in self.by_token.values() for key in keys})

    def columns(self, drop_times: Mapping[str, int], moment: datetime) -> set[str]:
        """Those that a table had at that moment, with these drop times, and were purged later."""
        return {
            erasure.column
            for erasure in self._erasures
            if erasure.column
            and erasure.erased_at >= moment
            and (erasure.dropped_at or 0) > drop_times.get(erasure.column, 0)
        }

    def covers(self, row_key: bytes, row_key_end: bytes | None, written_at: int) -> bool:
        """Whether an event is erased. A delete that reaches other rows is not."""
        return bool(self.by_token) and any(
            key.erased_through >= written_at
            and (row_key_end or row_key)[: key.length] == row_key[: key.length]
            for key in self._over(row_key)
        )

    def find(self, table: Table, keys: Iterable[Sequence[bytes]]) -> dict[tuple[bytes, ...], int]:
        """The erased keys that these rows lie under, each with its `erased_through`."""
        found: dict[tuple[bytes, ...], int] = {}
        for cells in keys:
            for erased in self._over(row_key_of(table, cells)):
                lengths = range(len(table.partition_key), len(cells) + 1)
                count = next(
                    n for n in lengths if len(row_key_of(table, cells[:n])) >= erased.length
                )
                key = tuple(cells[:count])
                found[key] = max(found.get(key, 0), erased.erased_through)
        return found

    def _over(self, row_key: bytes) -> list[ErasedKey]:
        near = self.by_token.get(token_of(row_key), ())
        return [key for key in near if key.digest == self._key.hash(row_key[: key.length])]
