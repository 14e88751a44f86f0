"""From a `repository` setting to a store."""

from pathlib import Path

from messina.clients.s3.bucket import BucketStore
from messina.clients.s3.client import connect
from messina.clients.s3.directory import DirectoryStore
from messina.clients.s3.store import Store
from messina.config.backup import StoreSettings


def open_store(settings: StoreSettings, folder: str) -> Store:
    """Return a store that sees only `folder` of the configured location."""
    if not settings.is_bucket:
        return DirectoryStore(Path(settings.repository), folder)
    bucket, *prefix = filter(None, settings.repository.removeprefix("s3://").split("/"))
    return BucketStore(connect(settings, bucket), settings, bucket, "/".join([*prefix, folder]))
