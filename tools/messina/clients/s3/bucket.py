"""A store in S3, or in a service that speaks its API and enforces conditional writes."""

import io
import re
from base64 import b64encode
from collections.abc import Container, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone
from email.utils import parsedate_to_datetime
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any

from messina.clients.s3.client import MAY_PASS, WHEN_HEALTHY, RefusedError, translated_errors
from messina.clients.s3.store import (
    CHUNK_BYTES,
    DEFAULT_PUT,
    Content,
    ListedObject,
    MissingObjectError,
    PutOptions,
    Versioned,
)
from messina.config.backup import StoreSettings
from messina.core.errors import MessinaError, UnavailableError
from messina.core.retry import retried

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

_ABSENT = {"NoSuchKey", "404"}
_LOST_THE_RACE = {"PreconditionFailed", "NoSuchKey"}
_GONE = {*_ABSENT, "NoSuchVersion"}
_DELETES_PER_REQUEST = 1000
_COLD_CLASSES = {"GLACIER", "DEEP_ARCHIVE"}
_THAWED_DAYS = 7
_RENEW_WITHIN = timedelta(days=_THAWED_DAYS - 1)

_Listed = dict[str, Any]
"""A version, a delete marker or a refusal, as boto3 gives it."""


class _Body(io.RawIOBase):
    """It streams from its source, and can start over when boto3 retries."""

    def __init__(self, content: Content) -> None:
        self.failure: Exception | None = None
        """What the source raised. boto3 would report it as trouble with the network."""
        self._content = content
        self.seek(0)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if self.failure or offset or whence == io.SEEK_CUR:
            raise io.UnsupportedOperation("a body can only be measured or started over")
        self._position = self._content.size if whence == io.SEEK_END else 0
        self._chunks = iter(()) if self._position else self._read_source()
        self._rest = memoryview(b"")
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        count = min(len(buffer), len(self._rest))
        buffer[:count] = self._rest[:count]
        self._rest = self._rest[count:]
        self._position += count
        return count

    def _read_source(self) -> Iterator[bytes]:
        try:
            yield from filter(None, self._content.source())
        except Exception as error:
            self.failure = error
            raise


@dataclass(frozen=True)
class BucketStore:
    """Each object is one PUT, so no part of a multipart upload is ever left behind."""

    client: "S3Client"
    settings: StoreSettings
    bucket: str
    prefix: str

    def url(self, key: str) -> str:
        return f"s3://{self.bucket}/{self.prefix}/{key}"

    def within(self, folder: str) -> "BucketStore":
        return replace(self, prefix=f"{self.prefix}/{folder}")

    def put(self, key: str, content: Content, put_options: PutOptions = DEFAULT_PUT) -> None:
        with self._errors():
            self._put(key, content, put_options)

    def put_if(
        self, key: str, body: bytes, version: str | None, put_options: PutOptions = DEFAULT_PUT
    ) -> str | None:
        condition = {"IfMatch": version} if version else {"IfNoneMatch": "*"}
        with self._errors(ignoring=_LOST_THE_RACE):
            return self._put(key, Content.of(body), put_options, **condition)
        # When a reply is lost, the retry is refused because of our own first attempt.
        found = self.get(key)
        return found.version if found and found.body == body else None

    def get(self, key: str) -> Versioned | None:
        with self._errors(ignoring=_ABSENT):
            reply = self.client.get_object(**self._at(key))
            return Versioned(reply["Body"].read(), reply["ETag"])
        return None

    def stream(self, key: str) -> Iterator[bytes]:
        with self._errors(ignoring=_ABSENT):
            with closing(self.client.get_object(**self._at(key))["Body"]) as body:
                yield from body.iter_chunks(CHUNK_BYTES)
            return
        raise MissingObjectError(f"{self.url(key)} is missing")

    def entries(self, folder: str) -> Iterator[ListedObject]:
        return self.entries_beginning(f"{folder}/")

    def entries_beginning(self, prefix: str) -> Iterator[ListedObject]:
        for page in self._pages("list_objects_v2", prefix):
            for entry in page.get("Contents", ()):
                yield ListedObject(self._relative(entry["Key"]), entry["Size"])

    def folders(self, folder: str) -> list[str]:
        return sorted(
            self._relative(found["Prefix"]).removeprefix(f"{folder}/").rstrip("/")
            for page in self._pages("list_objects_v2", f"{folder}/", Delimiter="/")
            for found in page.get("CommonPrefixes", ())
        )

    def delete(self, key: str) -> None:
        with self._errors(ignoring=_ABSENT):
            self.client.delete_object(**self._at(key))

    def delete_many(self, keys: Sequence[str]) -> None:
        for start in range(0, len(keys), _DELETES_PER_REQUEST):
            batch = keys[start : start + _DELETES_PER_REQUEST]
            if refused := self._delete_batch([{"Key": self._at(key)["Key"]} for key in batch]):
                raise self._not_deleted(refused[0])

    def tidy(self) -> int:
        """A locked bucket keeps every version. Without a lock, versioning is the user's own."""
        if not self.settings.lock_mode:
            return 0
        count, held, markers = 0, set[str](), list[_Listed]()
        # A page is handled once the next has come, which was asked for by its last version.
        for page, following in pairwise(chain(self._pages("list_object_versions", ""), [None])):
            assert page is not None
            listed = [*page.get("Versions", ()), *page.get("DeleteMarkers", ())]
            locked = self._delete_versions([found for found in listed if not found["IsLatest"]])
            count += len(locked)
            held.update(found["Key"] for found in locked)
            markers += (found for found in page.get("DeleteMarkers", ()) if found["IsLatest"])
            # Removing a marker would bring back a version under it. The last key may have more.
            last = max((found["Key"] for found in (*listed, *markers)), default=None)
            going_on = {last} if following is not None else set()
            hiding = held | going_on
            self._delete_versions([marker for marker in markers if marker["Key"] not in hiding])
            markers, held = [m for m in markers if m["Key"] in going_on], held & going_on
        return count

    def extend_lock(self, key: str, until: datetime) -> None:
        try:
            with self._errors():
                retention: Any = {"Mode": self._lock_mode, "RetainUntilDate": until}
                self.client.put_object_retention(**self._at(key), Retention=retention)
        except RefusedError as error:
            if not self._is_locked(key, until):  # a lock cannot be shortened
                raise MessinaError(
                    f"Cannot lock {self.url(key)}. {error.cause}",
                    "Enable Object Lock on the bucket, and allow s3:PutObjectRetention.",
                ) from error

    def thaw(self, key: str) -> bool:
        found: Any = {}
        with self._errors(ignoring=_ABSENT):  # the read that follows says that it is missing
            found = self.client.head_object(**self._at(key))
        state = found.get("Restore", "")
        if 'ongoing-request="true"' in state:
            return False
        if ends := re.search(r'expiry-date="(.+?)"', state):
            if parsedate_to_datetime(ends[1]) < datetime.now(timezone.utc) + _RENEW_WITHIN:
                self._ask_for_thaw(key)
            return True
        if found.get("StorageClass") not in _COLD_CLASSES:
            return True
        # Some stores only note the class. A read tells for sure.
        with self._errors(ignoring={"InvalidObjectState"}):
            self.client.get_object(**self._at(key))["Body"].close()
            return True
        self._ask_for_thaw(key)
        return False

    def check_room(self, size: int) -> None:
        """A bucket does not tell."""

    def _put(self, key: str, content: Content, put_options: PutOptions, **condition: str) -> str:
        options: dict[str, Any] = {
            "ServerSideEncryption": self.settings.server_side_encryption,
            "SSEKMSKeyId": self.settings.kms_key,
            # Or each request is a call to KMS too, which costs several times as much.
            "BucketKeyEnabled": self.settings.server_side_encryption == "aws:kms",
            "StorageClass": put_options.storage_class,
            "ObjectLockMode": put_options.locked_until and self._lock_mode,
            "ObjectLockRetainUntilDate": put_options.locked_until,
        }
        given: dict[str, Any] = {name: v for name, v in (options | condition).items() if v}
        body: Any = _Body(content)
        try:
            return self.client.put_object(
                **self._at(key),
                Body=body,
                ContentLength=content.size,
                ChecksumSHA256=b64encode(content.sha256).decode(),
                **given,
            )["ETag"]
        except Exception:
            if body.failure:
                raise body.failure from None
            raise

    def _ask_for_thaw(self, key: str) -> None:
        with self._errors(ignoring={"RestoreAlreadyInProgress"}):
            self.client.restore_object(**self._at(key), RestoreRequest={"Days": _THAWED_DAYS})

    @retried
    def _delete_batch(self, objects: Sequence[_Listed]) -> list[_Listed]:
        """Return the refusals, which come in a reply of status 200."""
        wanted: Any = {"Objects": objects, "Quiet": True}
        with self._errors():
            reply: Any = self.client.delete_objects(Bucket=self.bucket, Delete=wanted)
        refused = [found for found in reply.get("Errors", ()) if found.get("Code") not in _GONE]
        if passing := next((found for found in refused if found.get("Code") in MAY_PASS), None):
            raise UnavailableError(self._not_deleted(passing).cause, WHEN_HEALTHY)
        return refused

    def _delete_versions(self, versions: Sequence[_Listed]) -> list[_Listed]:
        """Return those that a lock holds."""
        locked = []
        for start in range(0, len(versions), _DELETES_PER_REQUEST):
            batch = versions[start : start + _DELETES_PER_REQUEST]
            named = [{"Key": found["Key"], "VersionId": found["VersionId"]} for found in batch]
            if not (refused := self._delete_batch(named)):
                continue
            ids = {(found["Key"], found.get("VersionId")) for found in refused}
            left = [v for v in batch if {(v["Key"], v["VersionId"]), (v["Key"], None)} & ids]
            # A lock and a missing permission give the same code. The oldest speaks for them all.
            oldest = min(left, key=lambda found: found["LastModified"], default=None)
            if not oldest or not self._is_locked(
                self._relative(oldest["Key"]), None, VersionId=oldest["VersionId"]
            ):
                raise self._not_deleted(refused[0])
            locked += left
        return locked

    def _not_deleted(self, refusal: _Listed) -> RefusedError:
        return RefusedError(
            f"The bucket {self.bucket} refused to delete {refusal.get('Key')}:"
            f" {refusal.get('Code')} ({refusal.get('Message', 'no reason given')})",
            "Give the keys the policy in docs/stores.md.",
        )

    def _is_locked(self, key: str, until: datetime | None, **version: Any) -> bool:
        """Without `until`: whether anything keeps it from being deleted now."""
        with self._errors():
            found = self.client.head_object(**self._at(key), **version)
        if until is None and found.get("ObjectLockLegalHoldStatus") == "ON":
            return True
        # In whole seconds, as stores keep it, and with room for a lock that ended a moment ago.
        wanted = (until or datetime.now(timezone.utc)).timestamp() - (1 if until else 60)
        ends = found.get("ObjectLockRetainUntilDate")
        return ends is not None and ends.timestamp() >= wanted

    def _pages(self, listing: Any, below: str, **options: str) -> Iterator[Any]:
        is_whole = False
        with self._errors():
            for page in self.client.get_paginator(listing).paginate(
                Bucket=self.bucket, Prefix=f"{self.prefix}/{below}", **options
            ):
                is_whole = page.get("IsTruncated") is False
                yield page
        # boto3 takes any page without a token for the last, and prune deletes what no list names.
        if not is_whole:
            raise UnavailableError(
                f"The listing of {self.url(below)} stopped before its end",
                "Try again. If the error persists, check that the store and any proxy serve"
                " ListObjectsV2.",
            )

    @property
    def _lock_mode(self) -> str:
        return (self.settings.lock_mode or "").upper()

    def _at(self, key: str) -> dict[str, Any]:
        return {"Bucket": self.bucket, "Key": f"{self.prefix}/{key}"}

    def _relative(self, key: str) -> str:
        return key.removeprefix(f"{self.prefix}/")

    def _errors(self, ignoring: Container[str] = ()) -> AbstractContextManager[None]:
        return translated_errors(self.bucket, ignoring)
