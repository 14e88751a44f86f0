"""SQL that judges a row's state, as the journal and the fold hold it."""

from collections.abc import Iterable

from messina.clients.postgres.sql import commas
from messina.pipeline.schema.layout import MARKER, SEEN, Slot, Target


def alive_at(target: Target, moment: str) -> str:
    """Whether a row in a journal's state would be returned by a SELECT at `moment`."""
    seen = f"{_seen_counts()} AND {live(SEEN, moment)}"
    return f"({_alive_by_log(target, moment)} OR {_alive_by_retired(target, moment)} OR {seen})"


def next_expiry(target: Target, moment: str) -> str:
    return f"""CASE WHEN {any_expiry(target, "value")} THEN
        (SELECT min(due) FROM unnest({expiries(target, "value")}) AS due WHERE due > {moment})
    END"""


def shown(target: Target) -> str:
    """Equal for two states exactly when a reader could not tell them apart. Null if dead."""
    values = [slot.value for slot in target.scalars]
    for slot in target.collections:
        values.append(f"cdc_metadata.elements_as_array({slot.value})")
        values.append(f"jsonb_path_query_array({slot.value}, '$.*.k')")
    return f"CASE WHEN {alive_at(target, 'ts')} THEN record_send(ROW({commas(values)})) END"


def live(slot: Slot, moment: str) -> str:
    return f"({slot.value} IS NOT NULL AND ({slot.expiry} > {moment}) IS NOT FALSE)"


def _alive_by_log(target: Target, moment: str) -> str:
    return _any_live([MARKER, *target.current_cells], moment)


def _alive_by_retired(target: Target, moment: str) -> str:
    """The source no longer has these values, or no longer tells what becomes of them."""
    return _any_live(target.retired, moment)


def _any_live(slots: Iterable[Slot], moment: str) -> str:
    tests = [
        f"cdc_metadata.apply_elements({slot.value}, NULL, {moment}) IS NOT NULL"
        if slot.wire_type == "jsonb"
        else live(slot, moment)
        for slot in slots
    ]
    return f"({' OR '.join(tests) or 'false'})"


def _seen_counts() -> str:
    """Having seen the row stands for a marker, unless the log's own marker explains it."""
    explained = live(MARKER, SEEN.value)
    return f"({SEEN.value} IS NOT NULL AND NOT {explained})"


def in_doubt(target: Target, at_expiry: str) -> str:
    """Whether the state rests on something that only the source knows."""
    # A marker from before the row was read may have been replaced by a write that no log showed.
    marked_since = f"({live(MARKER, 'ts')} AND ({MARKER.value} > {SEEN.value}) IS NOT FALSE)"
    unproven = f"({SEEN.value} IS NOT NULL OR {_alive_by_retired(target, 'ts')})"
    has_cell = _any_live(target.current_cells, "ts")
    doubts = ["conflict", f"{unproven} AND NOT ({SEEN.touched} OR {marked_since} OR {has_cell})"]
    was_read = "true" if target.shape.static else f"{SEEN.value} IS NOT NULL"
    # SELECT hides the TTLs of elements, which are often those of the cells beside them.
    doubts += [f"{at_expiry} AND {was_read} AND {s.value} IS NOT NULL" for s in target.collections]
    for slot in target.collections:
        guessed_ids = f"""{slot.value} @? '$.keyvalue() ? (@.key like_regex "~")'"""
        doubts += [f"{slot.change} ? 'conflict'", f"NOT {slot.change} ? 'clear' AND {guessed_ids}"]
    return f"({' OR '.join(doubts)}) IS TRUE"


def _states(target: Target, source: str) -> list[str]:
    """Each collection's elements: those in its `value`, or those that its `change` puts."""
    return [s.value if source == "value" else f"{s.change} -> 'put'" for s in target.collections]


def expiries(target: Target, source: str) -> str:
    of_cells = f"ARRAY[{commas(slot.expiry for slot in target.slots)}]"
    of_elements = (f"cdc_metadata.element_expiries({state})" for state in _states(target, source))
    return " || ".join([of_cells, *of_elements])


def any_expiry(target: Target, source: str) -> str:
    of_cells = f"coalesce({commas(slot.expiry for slot in target.slots)}) IS NOT NULL"
    return " OR ".join([of_cells, *(f"({state}) @? '$.*.x'" for state in _states(target, source))])
