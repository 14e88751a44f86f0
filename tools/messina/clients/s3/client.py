"""boto3's settings, and its errors in Messina's terms."""

import hashlib
import random
from base64 import b64encode
from collections.abc import Container, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import botocore.session
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError
from botocore.parsers import ResponseParserError
from urllib3.exceptions import HTTPError

from messina.config.backup import StoreSettings
from messina.core.errors import MessinaError, UnavailableError

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

_CONFIG = Config(
    connect_timeout=5,
    read_timeout=60,
    retries={"mode": "standard", "total_max_attempts": 5},
    max_pool_connections=40,
    # Each write carries its SHA-256 in a signed header, so hashing it again would add nothing.
    s3={"payload_signing_enabled": False},
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)
# boto3 does not retry these. Nodes meet on one key whenever they hold a file with the same content.
_CONFLICTS = {"ConditionalRequestConflict", "OperationAborted"}
_ATTEMPTS_IN_A_CONFLICT = 6
_TOO_MANY_REQUESTS = 429
WHEN_HEALTHY = "Try again when the store is healthy."
MAY_PASS = {
    "InternalError",
    "ServiceUnavailable",
    "SlowDown",
    "RequestTimeout",
    "IncompleteBody",
    *_CONFLICTS,
}
_HINTS = {
    "InvalidObjectState": "The object is in cold storage. Keep lifecycle rules off the repository.",
    "NotImplemented": "The store lacks something that Messina needs: see docs/stores.md.",
    "RequestTimeTooSkewed": "Correct this host's clock, which differs from the store's.",
}


class RefusedError(MessinaError):
    """The store answered, and trying again would not help."""


class DeniedError(RefusedError):
    """The keys are known, and may not do this."""


def connect(settings: StoreSettings, bucket: str) -> "S3Client":
    with translated_errors(bucket):
        # Not through boto3, whose transfer manager takes a tenth of a second to import.
        client: S3Client = botocore.session.get_session().create_client(  # type: ignore[assignment]
            "s3",
            endpoint_url=settings.endpoint,
            region_name=settings.region,
            aws_access_key_id=settings.access_key.reveal() if settings.access_key else None,
            aws_secret_access_key=settings.secret_key.reveal() if settings.secret_key else None,
            verify=str(settings.ca) if settings.ca else None,
            config=_CONFIG,
        )
    client.meta.events.register("needs-retry.s3", _wait_after_conflict)
    client.meta.events.register("before-sign.s3.DeleteObjects", _checksum_by_md5)
    return client


def _checksum_by_md5(request: Any, **_: object) -> None:
    """Every store takes this for a bulk delete. Many refuse the CRC that boto3 sends instead."""
    for name in ("x-amz-checksum-crc32", "x-amz-sdk-checksum-algorithm", "Content-MD5"):
        del request.headers[name]
    digest = hashlib.md5(request.body, usedforsecurity=False).digest()
    request.headers["Content-MD5"] = b64encode(digest).decode()


def _wait_after_conflict(attempts: int, response: Any = None, **_: object) -> Any:
    """The seconds before boto3 sends the request again, or None to leave that to its own rules."""
    if response is None or attempts >= _ATTEMPTS_IN_A_CONFLICT:
        return None
    reply, parsed = response
    if parsed.get("Error", {}).get("Code") in _CONFLICTS or reply.status_code == _TOO_MANY_REQUESTS:
        return random.uniform(0.05, 0.1) * 2**attempts
    return None


@contextmanager
def translated_errors(bucket: str, ignoring: Container[str] = ()) -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        if (code := error.response.get("Error", {}).get("Code", "")) in ignoring:
            return
        cause = f"The bucket {bucket} refused a request: {error}"
        status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
        is_down = status >= 500 and code != "NotImplemented"
        if is_down or status == _TOO_MANY_REQUESTS or code in MAY_PASS:
            raise UnavailableError(cause, WHEN_HEALTHY) from error
        hint = "Check that the bucket exists, and that the keys may read, write and list it."
        kind = DeniedError if code == "AccessDenied" else RefusedError
        raise kind(cause, _HINTS.get(code, hint)) from error
    except NoCredentialsError as error:
        raise MessinaError(
            f"There are no credentials for the bucket {bucket}",
            "Set access_key and secret_key, or give this host an AWS role.",
        ) from error
    # botocore lets a TLS error in the middle of a body through, and a reply that is not XML.
    except (BotoCoreError, HTTPError, ResponseParserError) as error:
        raise UnavailableError(
            f"The bucket {bucket} did not answer: {error}",
            "Check the store's `endpoint` setting, and the network to that address.",
        ) from error
