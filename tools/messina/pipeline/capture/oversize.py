"""Making a write fit into Kafka's records when its event, as usually spelt, would not."""

import json
from collections.abc import Iterator, Mapping

from messina.model import elements, exact, nested
from messina.model.event import Event, empty_update, join_elements, part_id
from messina.model.table import Table

_DECODER = json.JSONDecoder(parse_int=str, parse_float=str)


def in_parts(table: Table, event: Event, room: int) -> list[Event]:
    """Events of one timestamp, without images. A collection is emptied, and then added to."""
    collections = {column.field: column.type for column in table.cells if column.type.multi_cell}
    after = event["after"] and event["primary_key"] | {
        field: event["after"][field] for field in event["touched"] if field not in collections
    }
    parts: list[Event] = []
    emptied = {}
    exact_bytes = exact.read(event)
    of_key = {field: exact_bytes[field] for field in event["primary_key"] if field in exact_bytes}
    for field, text in _members(event["elements"] or "{}").items():
        change, of_elements = _members(text), exact_bytes.pop(field, {})
        for run in _in_runs(_members(change["put"]), of_elements, room // 4):
            part, put = empty_update(event), _object(run)
            own = {id_: of_elements[id_] for id_ in run if id_ in of_elements}
            part["exact_bytes"] = exact.spell(of_key | ({field: own} if own else {}))
            part["elements"] = join_elements({field: f'{{"put":{put}}}'})
            plain = "null"  # a huge element has room only once, and a restore needs that one
            if len(put.encode()) + len(part["exact_bytes"] or "") <= room // 3:
                in_cql = elements.in_cql(collections[field], nested.load(put), own)
                plain = elements.plain_change(collections[field], in_cql)
            part["collection_changes"] = join_elements({field: plain})
            parts.append(part)
        emptied[field] = _object(change | {"put": "{}"})
    first = event.copy()
    first["before"], first["after"], first["elements"] = None, after, join_elements(emptied)
    first["exact_bytes"], first["collection_changes"] = exact.spell(exact_bytes), None
    parts.insert(0, first)
    # The last keeps the id, so a topic that has that one has them all.
    for number, part in enumerate(parts[:-1]):
        part["correlation_id"] = part_id(event, number)
    return parts


def _in_runs(
    put: dict[str, str], exact_bytes: Mapping[str, list[str]], most_bytes: int
) -> Iterator[dict[str, str]]:
    run: dict[str, str] = {}
    size = 0
    for element_id, element in put.items():
        own = len(element_id) + len(element.encode())
        if element_id in exact_bytes:
            own += len(element_id) + sum(map(len, exact_bytes[element_id]))
        if run and size + own > most_bytes:
            yield run
            run, size = {}, 0
        run[element_id], size = element, size + own
    if run:
        yield run


def _members(text: str) -> dict[str, str]:
    """Of a JSON object without spaces, each as it is spelt: parsing would round its numbers."""
    found, at = {}, 1
    while at < len(text) - 1:
        name, colon = _DECODER.raw_decode(text, at)
        _, end = _DECODER.raw_decode(text, colon + 1)
        found[name], at = text[colon + 1 : end], end + 1
    return found


def _object(members: dict[str, str]) -> str:
    return join_elements(members) or "{}"
