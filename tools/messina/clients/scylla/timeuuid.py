"""The timeuuids of the CDC log, which carry a write's timestamp."""

_TICKS_BEFORE_1970 = 0x01B21DD213814000  # tenths of a microsecond since 1582
_GREATEST_TAIL = b"\x7f" * 8  # CQL compares these bytes as signed


def microseconds(timeuuid: bytes) -> int:
    ticks = int.from_bytes(timeuuid[6:8] + timeuuid[4:6] + timeuuid[:4], "big") & (2**60 - 1)
    return (ticks - _TICKS_BEFORE_1970) // 10


def last_before(moment: int) -> bytes:
    """The greatest timeuuid of any write stamped earlier than `moment`."""
    ticks = (moment * 10 + _TICKS_BEFORE_1970 - 1 | 1 << 60).to_bytes(8, "big")
    return ticks[4:] + ticks[2:4] + ticks[:2] + _GREATEST_TAIL
