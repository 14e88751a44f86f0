"""Old versions in a locked bucket, against a model that is listed a few at a time."""

from collections import Counter
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from messina.clients.s3.bucket import BucketStore
from messina.clients.s3.client import RefusedError
from messina.config.backup import StoreSettings

SETTINGS = StoreSettings(repository="s3://b", lock_mode="governance", lock_duration="1d")


class Versions:
    """boto3's client, for keys whose histories are given newest first."""

    def __init__(self, histories, page_size=1000, *, may_delete=True):
        self.kinds = {
            (f"x/{key:05}", f"{age:05}"): kind
            for key, history in enumerate(histories)
            for age, kind in enumerate(history)
        }
        self.page_size, self.may_delete, self.requests = page_size, may_delete, Counter()

    def tidy(self):
        return BucketStore(self, SETTINGS, "b", "x").tidy()

    def get_paginator(self, _):
        return self

    def paginate(self, **_):
        names = sorted(self.kinds)
        for start in range(0, len(names) or 1, self.page_size):
            assert not start or names[start - 1] in self.kinds, "the listing has lost its place"
            page = {"IsTruncated": start + self.page_size < len(names)}
            for key, age in names[start : start + self.page_size]:
                part = "DeleteMarkers" if self.kinds[key, age] == "marker" else "Versions"
                listed = {"Key": key, "VersionId": age, "LastModified": -int(age)}
                page.setdefault(part, []).append(listed | {"IsLatest": not int(age)})
            yield page

    def delete_objects(self, **request):
        self.requests["delete"] += 1
        errors = []
        assert 0 < len(request["Delete"]["Objects"]) <= 1000
        for named in request["Delete"]["Objects"]:
            if self.kinds[name := tuple(named.values())] == "locked" or not self.may_delete:
                errors.append(named | {"Code": "AccessDenied"})
            else:
                del self.kinds[name]
        return {"Errors": errors}

    def head_object(self, **request):
        self.requests["head"] += 1
        is_locked = self.kinds[request["Key"], request["VersionId"]] == "locked"
        return {"ObjectLockRetainUntilDate": datetime(2100, 1, 1, tzinfo=UTC)} if is_locked else {}


@given(
    st.lists(st.lists(st.sampled_from(["marker", "locked", "free"]), max_size=6), max_size=5),
    st.integers(1, 7),
)
def test_only_what_is_current_or_locked_stays_and_nothing_comes_back(histories, page_size):
    bucket = Versions(histories, page_size)
    expected = {
        (key, age): kind
        for (key, age), kind in bucket.kinds.items()
        if kind == "locked"
        or (not int(age) and (kind == "free" or "locked" in histories[int(key[2:])]))
    }
    assert bucket.tidy() == sum(history[1:].count("locked") for history in histories)
    assert bucket.kinds == expected


def test_a_thousand_locked_versions_cost_two_requests():
    bucket = Versions([["locked"] * 3000])
    assert bucket.tidy() == 2999
    assert bucket.requests == {"delete": 3, "head": 3}


def test_a_missing_permission_is_not_taken_for_a_lock():
    with pytest.raises(RefusedError, match="AccessDenied"):
        Versions([["free", "locked", "free"]], may_delete=False).tidy()
