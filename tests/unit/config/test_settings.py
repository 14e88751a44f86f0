from datetime import date

import pytest

from messina.config.fields import Secret
from messina.config.settings import load, need
from messina.core.errors import MessinaError
from messina.model.names import TableName


@pytest.fixture
def read(tmp_path):
    def write_and_load(text, encoding="utf-8"):
        (tmp_path / "messina.yml").write_bytes(text.encode(encoding))
        return load(tmp_path / "messina.yml")

    return write_and_load


@pytest.mark.parametrize(
    ("spelling", "stored"),
    [
        ("Trading.Ledger", ("trading", "ledger")),
        (' shop . "UserEvents" ', ("shop", "UserEvents")),
        ('"a.b"."say ""hi"""', ("a.b", 'say "hi"')),
    ],
)
def test_table_names_follow_cql(spelling, stored):
    assert TableName.parse(spelling) == TableName(*stored)
    assert TableName.parse(str(TableName(*stored))) == TableName(*stored)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(read, encoding):
    settings = read(
        "capture:\r\n  confidence_window: 1500 MS\r\ntables:\r\n- name: a.b\r\n", encoding
    )
    assert settings.capture.confidence_window == 1.5
    assert [table.name for table in settings.tables] == [TableName("a", "b")]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("tabels: []", "tabels: unknown key"),
        ("tables: [{name: ledger}]", "'ledger' is not a table name"),
        ("tables: [{name: a.b}, {name: A.B}]", "a.b is listed 2 times"),
        ("tables: [{name: a.b, columns: [x], exclude_columns: [y]}]", "has both columns and"),
        ("tables: [{name: a.b, exclude_columns: card}]", "exclude_columns: Input should be"),
        ("tables: [{name: a.b, log_ttl: 7s}]", "a log_ttl of 15s or more"),
        ("tables: [{name: a.b, history_retention: 90}]", "write it as 90d"),
        ("tables: [{name: a.b, replica_table: c}]", "write schema.table"),
        ("""tables: [{name: a.b, stage_table: 'a."${topic}"'}]""", "only letters, digits"),
        ("tables: [{name: a.b, indexes: [{columns: []}]}]", "indexes, entry 1, columns"),
        (
            "tables: [{name: a.b, lookback_days: 9}]",
            "lookback_days, which needs `capture: compare`",
        ),
        ("tables: [{name: a.b, capture: compare, images: true}]", "needs `capture: log`"),
        ("tables: [{name: a.b, capture: compare, window_column: d}]", "and first_load_date"),
        ("tables: [{name: a.b, capture: compare, first_load_date: 20260301}]", "is not a date"),
        ("tables: [{name: a.b, first_load_date: 2026-02-30}]", "'2026-02-30' is not a date"),
        ("tables: [{name: a.b}]\ntables: [{name: a.c}]", "line 2: tables is given twice"),
        ("tables: [{name: a.b, exclude_columns: [no]}]", "read this name as False"),
        ("tables: [{name: a.b, log_ttl: off}]", "False is not a duration"),
        ("capture: {confidence_window: 1:30}", "'1:30' is not a duration"),
        ("bookkeeping: {quarantine_retention: 30}", "write 30d for days"),
        ("bookkeeping: {quarantine_retention: 6m}", "minutes or months"),
        ("node: {min_free_space: '1,5GB'}", "'1,5GB' is not a size"),
        ("scylla:\n  password: *12345678", "line 2: a value that begins with * or ! needs quotes"),
        ("scylla:\n  password: !12345678", "line 2: a value that begins with * or ! needs quotes"),
        ("scylla: {hosts: [a], password: {file: }}", "give the secret as quoted text"),
        ("scylla:\n\thosts: [a]", "line 2: found a tab"),
        ("version:\u00a01\ncluster_name: a", "Line 1 has a no-break space"),
        ("scylla:\n\u00a0hosts: [a]", r"'\xa0hosts': unknown key"),
        ("limits: {memory: 512}", "limits.memory"),
        ("capture: {confidence_window: 5ms}", "confidence_window: Input should be greater"),
        ("capture: {confidence_window: soon}", "'soon' is not a duration"),
        ("scylla: {hosts: [a], password: 12345678}", "give the secret as quoted text"),
        ("scylla:\n  password: 12345678: x", "is not YAML at line 2"),
        ("", "holds no settings"),
    ],
)
def test_a_mistake_is_named_without_quoting_a_password(read, text, complaint):
    with pytest.raises(MessinaError) as raised:
        read(text)
    assert complaint in str(raised.value)
    assert "12345678" not in str(raised.value)


def test_a_secret_comes_from_text_a_file_or_the_environment(read, tmp_path, monkeypatch):
    (tmp_path / "secret").write_text("s3cret\n")
    monkeypatch.setenv("THE_SECRET", "s3cret")
    for source in ("s3cret", f"{{file: {tmp_path}/secret}}", "{env: THE_SECRET}"):
        settings = read(f"postgres: {{dsn: x, password: {source}}}")
        assert settings.postgres.password.reveal() == "s3cret"
        assert "s3cret" not in repr(settings)


@pytest.mark.parametrize("saved", ["{}", "{}\r\n", "\ufeff{}\n\n"])
def test_a_secret_keeps_its_spaces_and_loses_its_line_end(tmp_path, monkeypatch, saved):
    (tmp_path / "secret").write_bytes(saved.format(" s\u00e9 ").encode())
    monkeypatch.setenv("THE_SECRET", " s\u00e9 \r")
    assert Secret(file=tmp_path / "secret").reveal() == " s\u00e9 "
    assert Secret(env="THE_SECRET").reveal() == " s\u00e9 "


@pytest.mark.parametrize("encoding", ["utf-16", "latin-1"])
def test_a_secret_in_another_encoding_is_refused(tmp_path, encoding):
    (tmp_path / "secret").write_text("s\u00e9cret", encoding)
    with pytest.raises(MessinaError, match="not UTF-8") as raised:
        Secret(file=tmp_path / "secret").reveal()
    assert raised.value.__context__ is None


def test_a_file_means_what_it_looks_like(read):
    settings = read(
        "backup: &store {repository: /a}\nbackup_copy: {<<: *store, repository: /b}\n"
        "backfill: {ranges_at_once: 010}\nlimits:\n#  threads: 5\ntables:\n"
    )
    assert (settings.backup_copy.repository, settings.backfill.ranges_at_once) == ("/b", 10)
    assert (settings.limits.threads, settings.tables) == (1000, ())
    listed = (
        "tables: [{name: a.b, capture: compare, window_column: d, first_load_date: 2026-03-01}]"
    )
    assert read(listed).tables[0].first_load_date == date(2026, 3, 1)


def test_a_missing_section_or_table_is_named(read):
    settings = read("tables: [{name: a.b}]")
    with pytest.raises(MessinaError, match="no `postgres` section"):
        need(settings.postgres, "postgres")
    with pytest.raises(MessinaError, match=r"a\.c is not a replicated table \(those are: a\.b\)"):
        settings.select_tables("a.c")


def test_aliases_may_repeat_a_value_but_not_multiply_it(read):
    shared = read("tables: [{name: a.b, columns: &c [id, v]}, {name: a.c, columns: *c}]")
    assert shared.tables[1].columns == ("id", "v")
    levels = ", ".join(f"&a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 7))
    with pytest.raises(MessinaError, match="its aliases make it far longer"):
        read(f"tables: [{{name: a.b, log_ttl: [&a0 x, {levels}]}}]")
