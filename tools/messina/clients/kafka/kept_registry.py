"""A registry whose event schemas have a copy in Kafka, beside the events that name them.

The registry's database can go back in time while the topics do not.
"""

import hashlib
import json
import logging
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from io import BytesIO
from zipfile import ZipFile

from fastavro.schema import SchemaParseException, to_parsing_canonical_form

from messina.clients.kafka import events, names, records
from messina.clients.kafka.registry import Registration, Registry
from messina.config.services import HttpSettings, KafkaSettings
from messina.core.errors import MessinaError

FORMAT_VERSION = 1
_CONFLUENT_API = "/apis/ccompat/"

_log = logging.getLogger(__name__)


@dataclass(frozen=True, order=True)
class _Copy:
    id: int
    subject: str
    schema: str


class KeptRegistry(Registry):
    def __init__(self, settings: HttpSettings, kafka: KafkaSettings) -> None:
        super().__init__(settings)
        self._kafka = kafka
        self._topic = names.of(kafka).schemas

    def register(self, subject: str, schema: str) -> Registration:
        if not (registration := self.lookup(subject, schema)):
            self._put_back_lost()  # or the new schema could be given a lost one's id
            registration = super().register(subject, schema)
        copy = {"format_version": FORMAT_VERSION, **asdict(_Copy(registration.id, subject, schema))}
        key = f"{subject}/{registration.id}"
        events.publish_one(self._kafka, self._topic, key, json.dumps(copy).encode())
        return registration

    def schema(self, schema_id: int) -> str | None:
        if (found := super().schema(schema_id)) is None and self._put_back_lost():
            return super().schema(schema_id)
        return found

    def delete(self, subject: str) -> None:
        """Its copies first, or it would be taken for lost and put back."""
        keys = [f"{subject}/{copy.id}" for copy in self._read_copies() if copy.subject == subject]
        events.delete_keys(self._kafka, self._topic, keys)
        super().delete(subject)

    def _put_back_lost(self) -> bool:
        lost: list[_Copy] = []
        # Ids only rise, so a database that went back lacks the highest.
        for copy in sorted(self._read_copies(), reverse=True):
            if (found := super().schema(copy.id)) is None:
                lost.insert(0, copy)
            elif is_same_schema(found, copy.schema):
                break
            else:
                _log.error(
                    "The registry gave the id %d of %s to another schema", copy.id, copy.subject
                )
        if lost:
            _log.warning("Putting back %d schema(s) that the registry lost", len(lost))
            archive = _apicurio_archive({copy.id: copy.schema for copy in lost})
            self._request("POST", _apicurio_import_url(self._url), zipped=archive)
            for copy in lost:
                super().register(copy.subject, copy.schema)
        return bool(lost)

    def _read_copies(self) -> set[_Copy]:
        stored = {r.key(): r.value() for r in records.read(self._kafka, self._topic, {0: 0})}
        return {_parse(value) for value in stored.values() if value}


def is_same_schema(found: str, ours: str) -> bool:
    """The registry respells names, and `found` may be anybody's schema, in any language."""
    try:
        forms = {to_parsing_canonical_form(json.loads(text)) for text in (found, ours)}
    except (SchemaParseException, ValueError, KeyError, TypeError):
        return False
    return len(forms) == 1


def _parse(stored: bytes) -> _Copy:
    try:
        values = json.loads(stored)
        if values["format_version"] > FORMAT_VERSION:
            raise MessinaError(
                "A newer Messina copied the schemas", "Upgrade Messina on this host."
            )
        return _Copy(values["id"], values["subject"], values["schema"])
    except (ValueError, KeyError, TypeError) as error:
        raise MessinaError(
            "The schemas' topic holds a record that is no schema",
            "Only Messina may write to that topic. Find out what else does.",
        ) from error


def _apicurio_import_url(confluent_url: str) -> str:
    """Its own import is the only way to give Apicurio a schema under a chosen id."""
    root, found, _ = confluent_url.rpartition(_CONFLUENT_API)
    if not found:
        raise MessinaError(
            "The registry has lost schemas that events use, and it is not Apicurio",
            "Import the schemas under their ids from the topic messina-schemas.",
        )
    return f"{root}/apis/registry/v3/admin/import?requireEmptyRegistry=false"


def _apicurio_archive(schemas: Mapping[int, str]) -> bytes:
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
