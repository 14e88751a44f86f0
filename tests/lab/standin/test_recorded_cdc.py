"""Replays the scripts of ScyllaDB's own CDC tests, and compares with the output it recorded."""

import re

import pytest
from cassandra import InvalidRequest
from cassandra.protocol import ConfigurationException

SCRIPTS = [
    "batch_delete_postimage",
    "delta_modes",
    "disallow_cdc_for_counters",
    "enable_disable",
    "static_and_clustered_rows",
    "with_lwt",
]


def recorded_steps(text):
    """Yield each statement with the lines that ScyllaDB answered."""
    for statement, answer in re.findall(r"^> (.*)\n((?:[^>].*\n)*)", text, re.M):
        if answer and not re.match("(CREATE|DROP) KEYSPACE", statement):
            yield statement, answer.splitlines()


def recorded_rows(lines):
    header, *rows = (
        [cell.strip() for cell in line.strip("|").split("|")]
        for line in lines
        if line.startswith("| ")
    )
    return [dict(zip(header, row, strict=True)) for row in rows]


def as_text(rows):
    return [{k: "null" if v is None else str(v) for k, v in row.items()} for row in rows]


@pytest.mark.parametrize("script", SCRIPTS)
def test_answers_as_recorded(reference, make_keyspace, run, script):
    keyspace = make_keyspace()
    run(f"USE {keyspace}")
    text = (reference / f"scylladb-cdc/cdc_{script}_test.result").read_text()
    steps = list(recorded_steps(re.sub(r"\bks\.", f"{keyspace}.", text)))
    assert any(answer != ["OK"] for _, answer in steps)

    for statement, answer in steps:
        if answer == ["OK"]:
            assert run(statement) == []
        elif "Error from server" in answer[0]:
            with pytest.raises((InvalidRequest, ConfigurationException)) as refusal:
                run(statement)
            # A known difference: errors that are not about CDC keep Cassandra's wording.
            expected = answer[0] if "CDC" in answer[0] else answer[0].partition("message=")[0]
            assert str(refusal.value).startswith(expected)
        elif "[applied]" in answer[1]:
            # A known difference: ScyllaDB adds the old row to every answer, Cassandra to some.
            assert as_text(run(statement))[0].items() <= recorded_rows(answer)[0].items()
        else:
            assert as_text(run(statement)) == recorded_rows(answer), statement
