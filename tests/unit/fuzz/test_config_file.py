"""A configuration file after a slip of the hand."""

from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st
from tests.support.fuzzing import damaged, fuzz

from messina.config.settings import load
from messina.core.errors import MessinaError

CLEAN = b"""\
scylla: {hosts: [db1], port: 9042, password: {env: PASSWORD}}
limits: {memory: 2GiB}
backup:
  repository: /backups
  keep_all: 2d
  drill_max_excused: 5%
tables:
  - name: ks.t
    log_ttl: 1h
    columns: [a]
"""
SLIPS = [
    *"\t\r\n:,-#*&!'\"[{?~\u00a0\ufeff",
    "",
    "!!int ",
    "!!bool ",
    "<<: ",
    ".inf",
    "0x",
    "9" * 400,
]


@fuzz
@given(damaged(CLEAN, st.sampled_from(SLIPS).map(str.encode) | st.binary(max_size=2)))
def test_a_damaged_file_gives_settings_or_our_error(tmp_path_factory, content):
    (path := tmp_path_factory.getbasetemp() / "damaged.yml").write_bytes(content)
    with suppress(MessinaError):
        load(path)
