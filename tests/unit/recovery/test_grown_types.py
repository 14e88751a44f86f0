"""A write that was captured after its user type had grown is replayed into the type as it was."""

from tests.support.promoting import table_of

from messina.model.event import new_event
from messina.recovery.replay.archive import Shape
from messina.recovery.replay.statements import Translator

SEVEN = b"\0\0\0\4\0\0\0\7"


def test_the_later_field_is_left_out_of_keys_cells_and_elements():
    then, later = (
        table_of(k=f"*frozen<{udt}>", v=f"frozen<list<{udt}>>", m=f"map<int, frozen<{udt}>>")
        for udt in ("udt<a int>", "udt<a int, b text>")
    )
    value = '{"a":7,"b":null}'
    event = new_event(later, b"", 5, "UPDATE", "ROW", {"k": value}, b"")
    event |= {"touched": ["v", "m"], "after": {"v": f"[{value}]", "m": None}}
    event["elements"] = f'{{"m":{{"put":{{"0380000001":{{"k":"1","v":{value}}}}}}}}}'
    translator = Translator(then, Shape(later.primary_key, later.cells), {})
    one, framed = b"\0\0\0\1", b"\0\0\0\x08" + SEVEN
    assert [values[2:] for _, values in translator.writes(event)] == [
        (one + framed, SEVEN),
        (one + b"\0\0\0\4" + one + framed, SEVEN),
    ]
