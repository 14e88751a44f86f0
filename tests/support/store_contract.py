"""What every store must do. A subclass provides the `store` fixture."""

import hashlib
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from messina.clients.s3.conditions import require_conditional_writes
from messina.clients.s3.store import Content, MissingObjectError
from messina.core.errors import DataError

MEBIBYTE = 1 << 20


class StoreContract:
    def test_an_absent_key(self, store):
        assert store.get("a/b") is None
        assert list(store.entries("a")) == store.folders("a") == []
        store.delete("a/b")
        with pytest.raises(MissingObjectError, match="a/b"):
            list(store.stream("a/b"))

    def test_an_empty_object_is_not_an_absent_one(self, store):
        store.put("a/empty", Content.of(b""))
        assert list(store.entries("a")) == [("a/empty", 0)]
        assert store.get("a/empty").body == b""
        store.delete("a/empty")
        assert store.get("a/empty") is None

    def test_a_listing_is_ordered_and_leaves_out_neighbours(self, store):
        for key in ("n1/b", "n1/a/x", "n10/a", "n1.json"):
            store.put(key, Content.of(b"."))
        assert list(store.entries("n1")) == [("n1/a/x", 1), ("n1/b", 1)]
        assert list(store.within("n1").entries("a")) == [("a/x", 1)]
        assert store.folders("n1") == ["a"]

    @pytest.mark.parametrize("prefix", ["", "o", "o/", "o/ab", "o/ab/", "o/ab/ab1", "o/x/y"])
    def test_a_listing_by_the_beginning_of_the_key(self, store, prefix):
        keys = ["o.json", "o/ab/ab1.x", "o/ab/ab1.y", "o/ab/ab2.x", "o/abc/d", "o/ac/ab1.x", "p/q"]
        for key in keys:
            store.put(key, Content.of(b"."))
        assert sorted(store.entries_beginning(prefix)) == [
            (key, 1) for key in keys if key.startswith(prefix)
        ]

    def test_a_conditional_write_needs_the_current_version(self, store):
        first = store.put_if("lock", b"one", None)
        assert store.put_if("lock", b"two", None) is None
        assert store.put_if("lock", b"three", first) == store.get("lock").version
        assert store.put_if("lock", b"four", first) is None
        assert store.get("lock").body == b"three"

    @pytest.mark.parametrize("occupied", [False, True])
    def test_one_of_many_conditional_writers_wins(self, store, occupied):
        version = store.put_if("lock", b"old", None) if occupied else None
        bodies = [b"%d" % number for number in range(8)]
        with ThreadPoolExecutor(len(bodies)) as pool:
            won = list(pool.map(lambda body: store.put_if("lock", body, version), bodies))
        winners = [body for body, version in zip(bodies, won, strict=True) if version]
        assert winners == [store.get("lock").body]

    def test_a_large_object_comes_back_the_same(self, store):
        chunks = [random.Random(seed).randbytes(MEBIBYTE + seed) for seed in range(18)]
        digest = hashlib.sha256(b"".join(chunks)).digest()
        store.put("large", Content(sum(map(len, chunks)), digest, lambda: chunks))
        assert hashlib.sha256(b"".join(store.stream("large"))).digest() == digest

    @pytest.mark.parametrize("mebibytes", [1, 18])
    def test_a_source_that_fails_leaves_no_object(self, store, mebibytes):
        def failing():
            yield from [bytes(MEBIBYTE)] * mebibytes
            raise DataError("unreadable")

        with pytest.raises(DataError, match="unreadable"):
            store.put("folder/broken", Content((mebibytes + 1) * MEBIBYTE, bytes(32), failing))
        assert list(store.entries("folder")) == []

    def test_many_are_deleted_at_once(self, store):
        keys = ["d/a & <b>", "d/c", "d/kept"]
        for key in keys:
            store.put(key, Content.of(b"."))
        store.delete_many([])
        store.delete_many([*keys[:2], "d/absent"])
        assert list(store.entries("d")) == [("d/kept", 1)]

    def test_it_proves_its_conditional_writes_and_keeps_nothing_of_that(self, store):
        require_conditional_writes(store)
        assert list(store.entries_beginning("")) == []
