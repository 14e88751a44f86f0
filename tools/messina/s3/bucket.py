"""A store in S3, or in a service that speaks its API and enforces conditional writes."""

import io
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import boto3
from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError

from messina.config.backup import BackupSettings
from messina.errors import MessinaError, UnavailableError
from messina.s3.store import CHUNK_BYTES, MissingObjectError, Versioned

_PART_BYTES = 8 << 20
_MAX_PARTS = 10_000
_ABSENT = {"NoSuchKey", "404"}
_LOST_THE_RACE = {"PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey"}
_CLIENT = Config(
    connect_timeout=5,
    read_timeout=60,
    retries={"mode": "standard", "total_max_attempts": 5},
    max_pool_connections=16,
    # Many compatible stores mishandle the newer checksums, and objects carry our own hash.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)


class BucketStore:
    def __init__(self, settings: BackupSettings, bucket: str, prefix: str) -> None:
        self._bucket = bucket
        self._prefix = prefix
        with self._translated_errors():
            self._client = boto3.Session().client(
                "s3",
                endpoint_url=settings.endpoint,
                region_name=settings.region,
                aws_access_key_id=settings.access_key.reveal() if settings.access_key else None,
                aws_secret_access_key=settings.secret_key.reveal() if settings.secret_key else None,
                verify=str(settings.ca) if settings.ca else None,
                config=_CLIENT,
            )

    def url(self, key: str) -> str:
        return f"s3://{self._bucket}/{self._prefix}/{key}"

    def put(self, key: str, body: bytes) -> None:
        with self._translated_errors():
            self._client.put_object(**self._at(key), Body=body)

    def put_if(self, key: str, body: bytes, version: str | None) -> str | None:
        condition: dict[str, Any] = {"IfMatch": version} if version else {"IfNoneMatch": "*"}
        with self._translated_errors(ignoring=_LOST_THE_RACE):
            return self._client.put_object(**self._at(key), Body=body, **condition)["ETag"]
        # When a reply is lost, the retry is refused because of our own first attempt.
        found = self.get(key)
        return found.version if found and found.body == body else None

    def put_stream(self, key: str, chunks: Iterable[bytes], size: int) -> None:
        transfer = TransferConfig(
            multipart_threshold=_PART_BYTES,
            multipart_chunksize=max(_PART_BYTES, size // _MAX_PARTS + 1),
            use_threads=False,
            preferred_transfer_client="classic",
        )
        # boto3 aborts its multipart upload when the reader or a request fails.
        with self._translated_errors():
            reader = io.BufferedReader(_ChunkReader(chunks))
            self._client.upload_fileobj(reader, **self._at(key), Config=transfer)

    def get(self, key: str) -> Versioned | None:
        with self._translated_errors(ignoring=_ABSENT):
            reply = self._client.get_object(**self._at(key))
            return Versioned(reply["Body"].read(), reply["ETag"])
        return None

    def stream(self, key: str) -> Iterator[bytes]:
        with self._translated_errors(ignoring=_ABSENT):
            body = self._client.get_object(**self._at(key))["Body"]
            try:
                yield from body.iter_chunks(CHUNK_BYTES)
            finally:
                body.close()
            return
        raise MissingObjectError(f"{self.url(key)} is missing")

    def size(self, key: str) -> int | None:
        with self._translated_errors(ignoring=_ABSENT):
            return self._client.head_object(**self._at(key))["ContentLength"]
        return None

    def keys(self, folder: str) -> Iterator[str]:
        with self._translated_errors():
            pages = self._client.get_paginator("list_objects_v2").paginate(
                Bucket=self._bucket, Prefix=f"{self._prefix}/{folder}/"
            )
            for page in pages:
                for entry in page.get("Contents", ()):
                    yield entry["Key"].removeprefix(f"{self._prefix}/")

    def delete(self, key: str) -> None:
        with self._translated_errors(ignoring=_ABSENT):
            self._client.delete_object(**self._at(key))

    def _at(self, key: str) -> dict[str, Any]:
        return {"Bucket": self._bucket, "Key": f"{self._prefix}/{key}"}

    @contextmanager
    def _translated_errors(self, ignoring: Container[str] = ()) -> Iterator[None]:
        try:
            yield
        except ClientError as error:
            if error.response.get("Error", {}).get("Code") not in ignoring:
                raise self._refusal(error) from error
        except NoCredentialsError as error:
            raise MessinaError(
                f"There are no credentials for the bucket {self._bucket}",
                "Set backup.access_key and backup.secret_key, or give this host an AWS role.",
            ) from error
        except (BotoCoreError, Boto3Error) as error:
            raise UnavailableError(
                f"The bucket {self._bucket} did not answer: {error}",
                "Check backup.endpoint and the network to it.",
            ) from error

    def _refusal(self, error: ClientError) -> MessinaError:
        cause = f"The bucket {self._bucket} refused a request: {error}"
        if error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0) >= 500:
            return UnavailableError(cause, "Try again when the store is healthy.")
        return MessinaError(
            cause, "Check that the bucket exists, and that the keys may read, write and list it."
        )


class _ChunkReader(io.RawIOBase):
    """Presents chunks as the file that boto3 wants."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        count = min(len(buffer), len(self._rest))
        buffer[:count] = self._rest[:count]
        self._rest = self._rest[count:]
        return count
