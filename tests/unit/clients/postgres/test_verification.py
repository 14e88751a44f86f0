"""The reports are as pgBackRest 2.45 printed them, each time with the exit status 0."""

import pytest

from messina.clients.postgres.verification import judge

FULL, DIFF = "20270101-221812F", "20270101-221812F_20270101-221814D"
SOUND = f"""stanza: messina
status: ok
  archiveId: 15-1, total WAL checked: 4, total valid WAL: 4
    missing: 0, checksum invalid: 0, size invalid: 0, other: 0
  backup: {FULL}, status: valid, total files checked: 964, total valid files: 964
    missing: 0, checksum invalid: 0, size invalid: 0, other: 0
  backup: {DIFF}, status: valid, total files checked: 965, total valid files: 965
    missing: 0, checksum invalid: 0, size invalid: 0, other: 0"""
FAILED = SOUND.replace("status: ok", "status: error")


@pytest.mark.parametrize(
    ("report", "problems"),
    [
        (SOUND, []),
        (FAILED.replace("F, status: valid", "F, status: invalid"), [f"The backup {FULL}: invalid"]),
        (FAILED.replace("valid WAL: 4", "valid WAL: 3"), ["The WAL in 15-1: 1 invalid segment(s)"]),
        (
            SOUND.replace("F, status: valid", "F, status: manifest missing"),
            [f"The backup {FULL}: manifest missing"],
        ),
        (SOUND.partition(f"  backup: {DIFF}")[0], [f"The backup {DIFF}: missing"]),
    ],
)
def test_each_damage_is_named(report, problems):
    assert judge(report, [FULL, DIFF]) == problems


def test_an_empty_repository_does_not_pass():
    empty = "stanza: messina\nstatus: ok\n    no archives or backups exist in the repo"
    assert judge(empty, []) == ["There is no backup"]
