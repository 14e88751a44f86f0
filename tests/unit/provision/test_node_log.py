from messina.provision.scylla.node import last_words


def test_the_cause_of_a_crash_is_not_pushed_out_by_its_backtrace():
    said = ["Segmentation fault on shard 0.", "Backtrace:"]
    frames = ["  0x5c5d3a8", "  /opt/scylladb/libreloc/libc.so.6+0x3dbaf"] * 40
    ended = "scylla-server.service: Failed with result 'core-dump'."
    assert last_words("\n".join([*said, *frames, ended])).splitlines() == [*said, ended]
