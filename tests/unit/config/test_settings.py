import pytest

from messina.config.settings import load, need
from messina.errors import MessinaError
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
        ("tables: [{name: a.b, indexes: [{columns: []}]}]", "indexes.0.columns"),
        (
            "tables: [{name: a.b, lookback_days: 9}]",
            "lookback_days, which needs `capture: compare`",
        ),
        ("tables: [{name: a.b, capture: compare, images: true}]", "needs `capture: log`"),
        ("tables: [{name: a.b, capture: compare, window_column: d}]", "and first_load_date"),
        ("tables: [{name: a.b, capture: compare, first_load_date: 20260301}]", "is not a date"),
        ("tables: [{name: a.b, first_load_date: 2026-02-30}]", "a date that does not exist"),
        ("limits: {memory: 512}", "limits.memory"),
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


def test_a_missing_section_or_table_is_named(read):
    settings = read("tables: [{name: a.b}]")
    with pytest.raises(MessinaError, match="no `postgres` section"):
        need(settings.postgres, "postgres")
    with pytest.raises(MessinaError, match=r"a\.c is not a replicated table \(those are: a\.b\)"):
        settings.select_tables("a.c")
