from messina.cli.backup_output import overview

SPAN = {"from": "2026-03-01T12:00:00+00:00", "until": "2026-03-01T13:00:00+00:00"}


def listing(spans):
    empty = ("backups", "partial_backups", "archives", "pins", "unprotected", "problems")
    found = {"restorable_spans": {"ks.t": spans}, "held": ["ks.t"], "audited_until": {"ks.t": None}}
    return overview(dict.fromkeys(empty, ()) | found)


def test_a_table_with_no_span_yet_gets_the_next_step():
    assert "ks.t  no span of time yet" in listing([])
    assert "wait a few minutes" in listing([])
    assert "`messina doctor`" in listing([])


def test_a_table_with_a_span_needs_no_advice():
    assert listing([SPAN]).splitlines()[-1].startswith("ks.t  2026-03-01T12:00:00Z to ")
