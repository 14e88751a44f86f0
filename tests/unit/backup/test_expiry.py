"""Statistics.db is written here as the SSTable formats lay it out, with only its stats."""

import os
import struct
from datetime import datetime, timezone
from itertools import pairwise

import pytest

from messina.backup.create.expiry import expiry_spans
from messina.backup.repository.manifest import Manifest, Share

NOW = 1_800_000_010
DAY = 86_400
DELETE, LIVE = "delete", 0


@pytest.fixture(params=["me", "oa"])
def sstable(request, tmp_path):
    """Takes writes, each a number of seconds before NOW and a TTL."""

    def write(*writes):
        ends = [NOW - ago + (0 if ttl == DELETE else ttl) for ago, ttl in writes if ttl != LIVE]
        ttls = [0 if ttl == DELETE else ttl for _, ttl in writes]
        stamps = [(NOW - ago) * 10**6 for ago, _ in writes]
        if request.param == "me":
            head, entry, step = struct.pack(">III", 1, 2, 12), ">dQ", 1
        else:
            head, entry, step = struct.pack(">IIIII", 1, 0, 2, 20, 0), ">qI", 60
        latest = 2**31 - 1 if LIVE in ttls else max(ends)
        histogram = at_most_100(ends, step)
        content = head + (struct.pack(">I", 2) + bytes(32)) * 2 + bytes(12)
        content += struct.pack(">qqII", min(stamps), max(stamps), min(ends), latest)
        content += struct.pack(">IIdII", min(ttls), max(ttls), 0.5, 100, len(histogram))
        content += b"".join(struct.pack(entry, at, count) for at, count in histogram)
        path = tmp_path / f"{request.param}-{len(list(tmp_path.iterdir()))}-big-Statistics.db"
        path.write_bytes(content)
        os.utime(path, (NOW, NOW))
        return path

    return write


def at_most_100(seconds, step):
    def rounded_up(second):
        return int(-(-second // step) * step)

    bins = {}
    for point in map(rounded_up, seconds):
        bins[point] = bins.get(point, 0) + 1
        if len(bins) > 100:
            order = sorted(bins)
            a, b = min(pairwise(order), key=lambda pair: pair[1] - pair[0])
            m, n = bins.pop(a), bins.pop(b)
            bins[rounded_up((a * m + b * n) / (m + n))] = m + n
    return sorted(bins.items())


def expires(paths, after, until):
    share = Share.model_construct(expiries={"ks.t": expiry_spans(paths, NOW)})
    moments = (datetime.fromtimestamp(NOW + n, timezone.utc) for n in (after, until))
    return Manifest.model_construct(shares={"a": share}).expires_between("ks.t", *moments)


def test_deletes_are_not_expiries(sstable):
    assert not expires([sstable((5, LIVE), (0, DELETE))], 0, 10 * DAY)


def test_a_long_ttl_beside_recent_deletes_is_far_off(sstable):
    paths = [sstable((30, DAY), (9, LIVE), (5, DELETE), (0, DELETE))]
    assert not expires(paths, 0, DAY - 120)
    assert expires(paths, DAY - 31, DAY - 30)
    assert not expires(paths, DAY + 60, 2 * DAY)


def test_old_rows_in_the_same_file_do_not_bring_a_ttl_nearer(sstable):
    assert not expires([sstable((400 * DAY, LIVE), (300 * DAY, DELETE), (5, DAY))], 0, DAY - 120)


@pytest.mark.parametrize("beside", [[], [(3, DAY)], [(3, DAY), (3, LIVE)]])
def test_a_short_ttl_counts_once_it_can_have_passed(sstable, beside):
    paths = [sstable((2, 20), *beside)]
    assert not expires(paths, 0, 17.9)
    assert expires(paths, 17.9, 18)
    assert not expires(paths, 60, 3600)


def test_a_short_ttl_is_told_from_the_deletes_of_its_minute(sstable):
    paths = [sstable((3, DELETE), (2, 20))]
    assert not expires(paths, 0, 15)
    assert expires(paths, 0, 18)


def test_few_spans_cover_every_expiry_of_a_full_histogram(sstable):
    ttls = [DAY + n * 7919 % 1000 * 600 for n in range(400)]
    paths = [sstable((0, DELETE), *((0, ttl) for ttl in ttls))]
    paths += [sstable((0, n * 10 * DAY)) for n in range(1, 30)]
    assert len(expiry_spans(paths, NOW)) <= 12
    assert all(expires(paths, ttl - 1, ttl) for ttl in [*ttls, 10 * DAY, 150 * DAY, 290 * DAY])
    assert not expires(paths, 0, DAY / 2)


def test_a_short_ttl_shows_in_a_full_histogram(sstable):
    long = [(0, DAY + 600 * n) for n in range(200)]
    assert expires([sstable((0, DELETE), (0, LIVE), (0, 200), *long)], 199, 200)


@pytest.mark.parametrize("content", [b"", bytes(range(256)) * 20, b"\xff" * 5000, bytes(5000)])
@pytest.mark.parametrize("version", ["me", "oa", "zz"])
def test_a_file_that_cannot_be_read_is_skipped(sstable, tmp_path, content, version):
    unreadable = tmp_path / f"{version}-99-big-Statistics.db"
    unreadable.write_bytes(content)
    assert expiry_spans([unreadable, sstable((0, 20))], NOW)[0][0] == NOW + 20


def test_an_older_backup_knows_of_no_expiry():
    manifest = Manifest.model_construct(shares={"a": Share.model_construct()})
    moments = (datetime(year, 1, 1, tzinfo=timezone.utc) for year in (2000, 2100))
    assert not manifest.expires_between("ks.t", *moments)
