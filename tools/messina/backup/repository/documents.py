"""The JSON that Messina stores: versioned, and open to fields that a later release adds."""

import secrets
from datetime import datetime, timezone
from typing import Literal, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from messina.core.errors import DataError, MessinaError
from messina.model import clock

PUT_BACK = "Put back the object's last sound version. If there is none, see docs/backup.md#damage."


class Part(BaseModel):
    """A piece of a document."""

    model_config = ConfigDict(frozen=True, defer_build=True, hide_input_in_errors=True)


class Document(Part):
    format: Literal[1] = 1

    def encode(self) -> bytes:
        return self.model_dump_json(indent=1).encode() + b"\n"


D = TypeVar("D", bound=Document)


def decode(kind: type[D], body: bytes, origin: str) -> D:
    try:
        return kind.model_validate_json(body)
    except ValidationError as error:
        problem, *_ = problems = error.errors()
        if any(found["loc"] == ("format",) for found in problems):
            raise MessinaError(
                f"{origin} is in a format that this release cannot read",
                "Upgrade Messina on this host.",
            ) from None
        where = ".".join(map(str, problem["loc"])) or "content"
        raise DataError(f"{origin} is damaged ({where}: {problem['msg']})", PUT_BACK) from None


def now() -> datetime:
    return clock.as_datetime(clock.now())


def new_id() -> str:
    return id_at(now())


def id_at(moment: datetime) -> str:
    """An id that sorts by time, such as 20260314T030000.125Z."""
    return moment.strftime("%Y%m%dT%H%M%S.%f")[:-3] + "Z"


def new_unique_id() -> str:
    """Sorts by time too, and no two processes make the same."""
    return f"{new_id()}-{secrets.token_hex(4)}"


def spell_time(moment: datetime) -> str:
    return moment.astimezone(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
