from messina_lab.s3 import _lost_a_race


def log(*events):
    return "\n".join(f"I0101 00:00:00 master_grpc_server.go:1 {event}" for event in events)


def test_only_a_reconnection_that_overtakes_its_removal_needs_a_restart():
    assert not _lost_a_race(
        log("+ client .s3@a", "+ client .filer@b", "- client .s3@a", "+ client .s3@a")
    )
    assert _lost_a_race(log("+ client .s3@a", "+ client .s3@a", "- client .s3@a"))
