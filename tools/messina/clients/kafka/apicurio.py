"""Apicurio's own import, the only way to give it a schema under a chosen id."""

import hashlib
import json
from collections.abc import Mapping
from io import BytesIO
from zipfile import ZipFile

from messina.core.errors import MessinaError

_CONFLUENT_API = "/apis/ccompat/"


def import_url(confluent_url: str) -> str:
    root, found, _ = confluent_url.rpartition(_CONFLUENT_API)
    if not found:
        raise MessinaError(
            "The registry has lost schemas that events use, and it is not Apicurio",
            "Import them under their ids from the topic messina-schemas.",
        )
    return f"{root}/apis/registry/v3/admin/import?requireEmptyRegistry=false"


def archive(schemas: Mapping[int, str]) -> bytes:
    """With contents only. Registering one afterwards finds its id by its hash."""
    zipped = BytesIO()
    with ZipFile(zipped, "w") as files:
        manifest = {"exportVersion": "3.0", "systemVersion": "3.0.0"}
        files.writestr("manifest.Manifest.json", json.dumps(manifest))
        for schema_id, text in schemas.items():
            digest = hashlib.sha256(text.encode()).hexdigest()
            content = {
                "contentId": schema_id,
                "contentHash": digest,
                "contentType": "application/json",
                "artifactType": "AVRO",
            }
            files.writestr(f"content/{digest}.Content.json", json.dumps(content))
            files.writestr(f"content/{digest}.Content.data", text)
    return zipped.getvalue()
