"""A store in S3, or in a service that speaks its API and enforces conditional writes."""

import io
from base64 import b64encode
from collections.abc import Container, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Any

from messina.clients.s3.client import RefusedError, translated_errors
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

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

_ABSENT = {"NoSuchKey", "404"}
_LOST_THE_RACE = {"PreconditionFailed", "NoSuchKey"}
_THAWED_DAYS = 7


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
        for key in keys:
            self.delete(key)

    def tidy(self) -> int:
        """A locked bucket keeps every version. Without a lock, versioning is the user's own."""
        if not self.settings.lock_mode:
            return 0
        hidden, markers = [], []
        for page in self._pages("list_object_versions", ""):
            hidden += [version for version in page.get("Versions", ()) if not version["IsLatest"]]
            markers += page.get("DeleteMarkers", ())
        held = [version["Key"] for version in hidden if not self._delete_version(version)]
        # Removing a marker would bring back the locked version under it.
        still_hiding = set(held)
        for marker in markers:
            if marker["Key"] not in still_hiding:
                self._delete_version(marker)
        return len(held)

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
        # Some classes, and some stores, need no thawing. Only a read tells for sure.
        is_readable = False
        with self._errors(ignoring={"InvalidObjectState"}):
            reply = self.client.get_object(**self._at(key))
            reply["Body"].close()
            if "Restore" not in reply:
                return True
            is_readable = True  # by an earlier thaw, which may be about to end
        with self._errors(ignoring={"RestoreAlreadyInProgress"}):
            self.client.restore_object(**self._at(key), RestoreRequest={"Days": _THAWED_DAYS})
        return is_readable

    def check_room(self, size: int) -> None:
        """A bucket does not tell."""

    def _put(self, key: str, content: Content, put_options: PutOptions, **condition: str) -> str:
        options: dict[str, Any] = {
            "ServerSideEncryption": self.settings.server_side_encryption,
            "SSEKMSKeyId": self.settings.kms_key,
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

    def _delete_version(self, listed: dict[str, Any]) -> bool:
        key, version = self._relative(listed["Key"]), listed["VersionId"]
        try:
            with self._errors(ignoring={*_ABSENT, "NoSuchVersion"}):
                self.client.delete_object(**self._at(key), VersionId=version)
        except RefusedError:
            if self._is_locked(key, None, VersionId=version):
                return False
            raise
        return True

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
                "Try again. If it lasts, check that the store and any proxy serve ListObjectsV2.",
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
