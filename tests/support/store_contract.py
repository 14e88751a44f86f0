"""What every store must do. A subclass provides the `store` fixture."""

import hashlib
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from messina.errors import DataError
from messina.s3.store import MissingObjectError

MEBIBYTE = 1 << 20


class StoreContract:
    def test_an_absent_key(self, store):
        assert store.get("a/b") is None
        assert store.size("a/b") is None
        assert list(store.keys("a")) == []
        store.delete("a/b")
        with pytest.raises(MissingObjectError, match="a/b"):
            list(store.stream("a/b"))

    def test_an_empty_object_is_not_an_absent_one(self, store):
        store.put_stream("empty", [b""], 0)
        assert store.size("empty") == 0
        assert store.get("empty").body == b""
        store.delete("empty")
        assert store.size("empty") is None

    def test_a_listing_is_ordered_and_leaves_out_neighbours(self, store):
        for key in ("n1/b", "n1/a/x", "n10/a", "n1.json"):
            store.put(key, b".")
        assert list(store.keys("n1")) == ["n1/a/x", "n1/b"]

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
        store.put_stream("large", iter(chunks), sum(map(len, chunks)))
        read = b"".join(store.stream("large"))
        assert hashlib.sha256(read).digest() == hashlib.sha256(b"".join(chunks)).digest()

    @pytest.mark.parametrize("mebibytes", [1, 18])
    def test_a_source_that_fails_leaves_no_object(self, store, mebibytes):
        def failing():
            yield from [bytes(MEBIBYTE)] * mebibytes
            raise DataError("unreadable")

        with pytest.raises(DataError, match="unreadable"):
            store.put_stream("folder/broken", failing(), (mebibytes + 1) * MEBIBYTE)
        assert list(store.keys("folder")) == []
