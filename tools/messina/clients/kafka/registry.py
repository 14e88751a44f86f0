"""A Schema Registry, through Confluent's API. Schemas are Avro, as JSON text."""

from dataclasses import dataclass

from messina.clients.kafka.http import RestClient, reason, segment
from messina.core.errors import MessinaError
from messina.core.waiting import attempts

_VISIBLE_SECONDS = 5


class IncompatibleSchemaError(MessinaError):
    """The subject's compatibility rule refuses the schema."""

    def __init__(self, subject: str, why: str) -> None:
        super().__init__(
            f"The new schema is not compatible with the subject {subject}: {why}",
            "A new field needs a default, and none may be retyped.",
        )


@dataclass(frozen=True)
class Registration:
    id: int
    version: int


class Registry(RestClient):
    service = "the Schema Registry"

    def register(self, subject: str, schema: str) -> Registration:
        """Add `schema` to `subject`, unless it is there already."""
        if known := self.lookup(subject, schema):
            return known
        path = f"/subjects/{segment(subject)}/versions"
        response = self._request("POST", path, {"schema": schema}, accept=[409])
        if response.status_code == 409:
            # A concurrent registration of the same schema is also answered with a conflict.
            if known := self.lookup(subject, schema):
                return known
            raise IncompatibleSchemaError(subject, reason(response))
        # Confluent's followers pass a write to their leader, and answer reads by themselves.
        for _ in attempts(_VISIBLE_SECONDS):
            if registered := self.lookup(subject, schema):
                return registered
        raise MessinaError(
            f"The registry took a schema for {subject} and lost it",
            "Read the Schema Registry's log.",
        )

    def lookup(self, subject: str, schema: str) -> Registration | None:
        path = f"/subjects/{segment(subject)}"
        response = self._request("POST", path, {"schema": schema}, accept=[404])
        if response.status_code == 404:
            return None
        found = self._json(response)
        return Registration(found["id"], found["version"])

    def check_compatible(self, subject: str, schema: str) -> None:
        """Raise IncompatibleSchemaError if `schema` could not follow the subject's latest."""
        path = f"/compatibility/subjects/{segment(subject)}/versions/latest?verbose=true"
        response = self._request("POST", path, {"schema": schema}, accept=[404])
        if response.status_code != 404 and not (verdict := self._json(response))["is_compatible"]:
            reasons = verdict.get("messages") or [verdict.get("reason") or "no reason was given"]
            raise IncompatibleSchemaError(subject, "; ".join(reasons))

    def schema(self, schema_id: int) -> str | None:
        response = self._request("GET", f"/schemas/ids/{schema_id}", accept=[404])
        return None if response.status_code == 404 else str(self._json(response)["schema"])

    def has(self, subject: str) -> bool:
        """Also if it is only marked as deleted."""
        path = f"/subjects/{segment(subject)}/versions?deleted=true"
        return self._request("GET", path, accept=[404]).status_code != 404

    def delete(self, subject: str) -> None:
        """A registry deletes for good only what it has first marked."""
        for query in ("", "?permanent=true"):
            self._request("DELETE", f"/subjects/{segment(subject)}{query}", accept=[404])

    def latest(self, subject: str) -> str | None:
        path = f"/subjects/{segment(subject)}/versions/latest"
        response = self._request("GET", path, accept=[404])
        return None if response.status_code == 404 else str(self._json(response)["schema"])
