"""Where a server may answer otherwise than 6.2.3 did, and how.

Each key is a part of a step's text. Each value takes the gists of the answer and of the recorded
one, and says whether they differ only in the known way.
"""


def refused(now, then):
    return isinstance(now, str)


def accepted(now, then):
    return not isinstance(now, str)


def status(code):
    return lambda now, then: now[0] == code


def anything(now, then):
    return True


def without_the_old_row(now, then):
    return (now[0][0]["[applied]"], now[1]) == (then[0][0]["[applied]"], then[1])


def logs_the_same_last_row(now, then):
    return now[1][0]["rows"][-1] == then[1][0]["rows"][-1]


def lacks_rows_with(*words):
    def excuse(now, then):
        return now[0] == [row for row in then[0] if not any(w in str(row) for w in words)]

    return excuse


def lists_no_snapshot_of(view):
    def excuse(now, then):
        return now[0] == 200 and set(now[1]) == set(then[1]) - {view}

    return excuse


def describes_alike_but_for(*names):
    def excuse(now, then):
        rest = ({k: v for k, v in rows.items() if k[1] not in names} for rows in (now, then))
        return next(rest) == next(rest)

    return excuse


# From the source of 2026.1, which the stand-in imitates.
_IN_LATER_RELEASES = {
    "refusals": {
        "ALTER TABLE unwritten_scylla_cdc_log ADD": refused,
        "ALTER TABLE unwritten_scylla_cdc_log DROP": refused,
        "SELECT m[1] FROM": accepted,
        "a_name_of_forty_nine": accepted,
        "vector<float, 2>": accepted,
        "HASHED PASSWORD": accepted,
    },
    "rest": {
        "tag=other&kn=messina_recording&cf=absent": status(400),
        "columnFamilies=absent": status(400),
        "tag=of_view&kn": status(200),
    },
    "images": {"DELETE FROM one_row": logs_the_same_last_row},  # after a preimage
    "schema": {"DESCRIBE": describes_alike_but_for("Everything")},  # which keeps its `*`
}
# The stand-in keeps 6.2's ways in these.
_IN_LATER_RELEASES_ALONE = {
    "compact": {"": anything},  # such tables are made only if a setting allows it
    "rest": {"GET /storage_service/snapshots": lists_no_snapshot_of("by_v")},
}
# Cassandra's ways, none of which takes what ScyllaDB refuses. The stand-in's page lists them.
_IN_THE_STANDIN = {
    "batches": {
        "(6, 1, 1); DELETE": logs_the_same_last_row,
        "k = 9 AND c > 1": logs_the_same_last_row,
    },
    "compact": {"DELETE FROM dense": accepted},
    "conditions": {" IF ": without_the_old_row},
    "images": {" IF ": without_the_old_row},
    "refusals": {"cdc = true": refused, "tags = {1}, tags": refused},
    "schema": {
        "INDEX in_partition": refused,
        "SERVICE LEVEL": refused,
        "FROM system_schema.indexes": lacks_rows_with("in_partition"),
        "FROM system_schema.views": lacks_rows_with("_index"),
        "DESCRIBE": describes_alike_but_for("Everything", "in_partition_index"),
    },
}


def known(server, recorded_release, script):
    lists = []
    if recorded_release < (2025,) <= server.release:
        lists += [_IN_LATER_RELEASES, {} if server.is_standin else _IN_LATER_RELEASES_ALONE]
    if server.is_standin:
        lists.append(_IN_THE_STANDIN)
    return {step: excuse for found in lists for step, excuse in found.get(script, {}).items()}
