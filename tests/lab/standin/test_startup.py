import pytest


@pytest.mark.needs_standin
@pytest.mark.long
def test_blank_commit_log_segments_do_not_stop_a_start(lab):
    blanks = [f"/var/lib/scylla/commitlog/CommitLog-8-{number}.log" for number in (1, 2)]
    with lab.stopped("scylla1", "scylla-server"):
        lab.exec("scylla1", "runuser", "-u", "scylla", "--", "truncate", "--size=32M", *blanks)
    assert "CommitLog-8-1.log" not in lab.exec("scylla1", "ls", "/var/lib/scylla/commitlog").stdout
