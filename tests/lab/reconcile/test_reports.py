"""The reports, and the audit tables as monitoring queries read them."""

import csv
import json
import os
import pty
import re
import subprocess
from html.parser import HTMLParser

import pytest
from tests.support.comparing import counts, until
from tests.support.lab import REPOSITORY

from messina import __version__

REQUIREMENTS = REPOSITORY.parent / "shared/requirements/cdc-pipeline.md"
AWKWARD = ["=1+1;=2+2;", "<script>alert(1)</script>", '\x1b[2J[red]"a",\nb', "{{ 7 * 7 }}"]


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags |= {tag, *dict(attributes)}

    def handle_data(self, data):
        self.text += data


def test_values_stay_text_in_every_report(tables, tmp_path):
    definition = "(id text PRIMARY KEY, v text)"
    sides = ([(text, text * side) for text in AWKWARD] for side in (1, 2))
    pair = tables.pair(definition, definition, "id, v", *sides)
    sheet, page = tmp_path / "r.csv", tmp_path / "r.html"
    shown = pair.text("reconcile", "--csv", sheet, "--html", page).stdout
    assert "\x1b" not in shown
    assert "[red]" in shown
    assert "Mismatches by column: v 4." in shown

    with sheet.open(newline="") as file:
        lines = list(csv.DictReader(file))
    assert not [cell for line in lines for cell in line.values() if cell[0] in "=+-@"]
    assert ";" not in sheet.read_text()  # the list separator in much of the world
    found = {json.loads(line["key"])["id"]: json.loads(line["target"])["v"] for line in lines}
    assert found == {text: text * 2 for text in AWKWARD}

    parsed = Page(page.read_text())
    assert not parsed.tags & {"script", "src", "href", "link"}
    assert all(json.dumps(text) in parsed.text for text in AWKWARD)
    assert {example["source"]["v"] for example in pair.reconcile()[1]["examples"]} == set(AWKWARD)


def test_each_run_is_kept_and_says_what_it_compared(tables, tmp_path):
    definition, page = "(id text PRIMARY KEY, v text, other int)", tmp_path / "r.html"
    pair = tables.pair(definition, definition, "id, v", [("key-1001", "secret")], [])
    options, ann = ("--ignore", "other"), {"MESSINA_OPERATOR": "ann"}
    _, first = pair.reconcile(*options, "--repair", env=ann)
    _, second = pair.reconcile(*options, "--html", page, env=ann)

    kept = pair.sql(
        "SELECT id, result, operator, version, details FROM cdc_metadata.evidence"
        " WHERE subject = {name} ORDER BY started_at"
    )
    assert [row[1:4] for row in kept] == [
        (result, "ann", __version__) for result in ("differs", "done", "equal")
    ]
    assert [kept[0][0], kept[2][0]] == [first["id"], second["id"]]
    assert (kept[0][4]["missing"], kept[1][4]["inserted"]) == (1, 1)
    assert not re.search("key-1001|secret", str(kept))
    assert (second["compared_columns"], second["ignored_columns"]) == (["id", "v"], ["other"])
    assert first["ended_at"] < second["started_at"] < second["ended_at"]
    text = Page(page.read_text()).text
    for fact in (second["id"], "in lab (", pair.target, "id, v", "ann on", __version__):
        assert fact in text


def test_a_table_that_differs_everywhere_gets_a_short_summary_and_a_bar(numbered):
    pair = numbered(range(3000), range(3000))
    pair.sql("UPDATE {t} SET v = v || ' '")
    screen, terminal = pty.openpty()
    environment = pair.tables.lab.env | pair.env | {"TERM": "xterm"}
    command = ["messina", *pair.words("reconcile", "--rate", "6000")]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=terminal) as run:
        drawn = b""
        while b"scanning" not in drawn:
            drawn += os.read(screen, 1000)
        os.close(terminal)
        with subprocess.Popen(["cat"], stdin=screen, stdout=subprocess.PIPE) as rest:
            summary = run.communicate(timeout=120)[0].decode()
            drawn += rest.communicate(timeout=60)[0]
    os.close(screen)
    assert re.search(rb"\d+%.*rows.*\d:\d\d:\d\d", drawn)
    assert len(summary.splitlines()) < 35
    assert "20 of 3,000" in summary


@pytest.mark.skipif(not REQUIREMENTS.exists(), reason="the requirements are not beside the project")
def test_the_audit_tables_and_their_queries_are_as_required(tables, numbered):
    blocks = re.findall(r"```sql\n(.*?)```", REQUIREMENTS.read_text(), re.S)
    blocks = [block for block in blocks if "cdc_metadata.reconciliation_" in block]
    active, unresolved, repairs = (block for block in blocks if block.startswith("SELECT"))
    pair = numbered(range(20), range(1, 20))

    def ours(query):
        return [row[1:] for row in tables.sql(query) if row[0].split()[0] == pair.source]

    with pair.start("reconcile", "--settle", "2s") as run:
        until(lambda: tables.sql("SELECT to_regclass('cdc_metadata.loads')")[0][0])
        ((*_, minutes_running),) = until(lambda: ours(active))
        assert counts(json.loads(run.communicate(timeout=60)[0])) == [20, 1, 0, 0]
    assert 0 <= minutes_running < 1
    assert (ours(active), ours(unresolved)) == ([], [("missing", 1)])
    pair.run("repair")
    assert (ours(unresolved), ours(repairs)) == ([], [(1, 1, 100)])

    described = """
        SELECT concat_ws(' ', table_name, column_name, data_type, character_maximum_length,
            is_nullable, column_default)
        FROM information_schema.columns WHERE table_schema = %(schema)s
        UNION SELECT indexdef FROM pg_indexes WHERE schemaname = %(schema)s
        UNION SELECT replace(pg_get_constraintdef(oid), ' ON DELETE CASCADE', '')
        FROM pg_constraint WHERE connamespace = %(schema)s::text::regnamespace"""
    creates = (block for block in blocks if block.startswith("CREATE"))
    tables.sql(f"CREATE SCHEMA wanted; {''.join(creates).replace('cdc_metadata', 'wanted')}")
    wanted, made = (
        {text.replace(schema, "") for (text,) in tables.db.execute(described, {"schema": schema})}
        for schema in ("wanted", "cdc_metadata")
    )
    assert len(wanted) > 40
    assert wanted - made == set()
