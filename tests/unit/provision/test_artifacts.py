import hashlib
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from tests.support.lab import REPOSITORY

from messina.core.errors import MessinaError
from messina.provision.artifacts import bundles, fetch, lockfile, repositories

CONTENT = b"a jar"
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def lock(tmp_path, cache_home, server, monkeypatch):
    monkeypatch.setenv("MESSINA_MAVEN_MIRROR", f"{server.url}/maven/")
    monkeypatch.setenv("MESSINA_CONDA_FORGE_MIRROR", f"{server.url}/conda")
    server.answer = lambda *_: (200, CONTENT)

    def write(*names):
        path = tmp_path / "set.lock"
        path.write_text("# A comment.\n\n" + "".join(f"{name} {SHA256}\n" for name in names))
        return path

    return write


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("org.x:lib_2.13:1.0", "/maven/org/x/lib_2.13/1.0/lib_2.13-1.0.jar"),
        ("org.x:app:3.3:tar.gz:all", "/maven/org/x/app/3.3/app-3.3-all.tar.gz"),
        ("conda-forge/linux-64/jdk-21-h0_0.conda", "/conda/linux-64/jdk-21-h0_0.conda"),
    ],
)
def test_fetches_once_from_the_repositorys_layout(lock, server, name, path):
    for _ in range(2):
        [file] = fetch.fetch(lock(name), "x86_64")
        assert file.read_bytes() == CONTENT
    assert server.requests == [("GET", path)]


def test_takes_only_the_machines_packages(lock):
    both = lock("conda-forge/linux-64/intel.conda", "conda-forge/linux-aarch64/arm.conda")
    assert [file.name for file in fetch.fetch(both, "aarch64")] == ["arm.conda"]
    with pytest.raises(MessinaError, match="nothing for riscv64"):
        fetch.fetch(both, "riscv64")


@pytest.mark.parametrize("name", ["a:b", "a:../b:1", "conda-forge/../x", "a:b:1 extra"])
def test_names_the_line_that_is_wrong(lock, name):
    with pytest.raises(MessinaError, match="line 3"):
        fetch.fetch(lock(name))


def test_keeps_nothing_of_a_file_with_another_hash(lock, server, cache_home):
    server.answer = lambda *_: (200, b"something else")
    with pytest.raises(MessinaError, match=f"the lock says {SHA256}"):
        fetch.fetch(lock("a:b:1"))
    assert not list(cache_home.rglob("*.jar"))


def test_replaces_a_damaged_copy(lock):
    [file] = fetch.fetch(lock("a:b:1"))
    file.write_bytes(b"damaged")
    assert fetch.fetch(lock("a:b:1"))[0].read_bytes() == CONTENT


def test_retries_a_server_error_but_not_a_missing_file(lock, server):
    answers = iter([(404, b""), (503, b""), (200, CONTENT)])
    server.answer = lambda *_: next(answers)
    with pytest.raises(MessinaError, match="HTTP 404"):
        fetch.fetch(lock("a:b:1"))
    assert fetch.fetch(lock("a:b:1"))[0].read_bytes() == CONTENT


def test_concurrent_runs_download_once(lock, server):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(fetch.fetch, [lock("a:b:1")] * 4))
    assert [files[0].read_bytes() for files in results] == [CONTENT] * 4
    assert len(server.requests) == 1


def test_a_bundle_is_flat_and_readable_by_all(lock):
    path = lock("a:one:1", "b:two:2")
    fetch.fetch(path)[0].chmod(0o600)
    with tarfile.open(bundles.build(path, "x86_64")) as archive:
        found = [(member.name, member.mode, member.uid) for member in archive]
    assert found == [("one-1.jar", 0o644, 0), ("two-2.jar", 0o644, 0)]


def test_a_bundle_refuses_two_jars_of_one_name(lock):
    with pytest.raises(MessinaError, match="same file name"):
        bundles.build(lock("a:core:1", "b:core:1"), "x86_64")


@pytest.mark.parametrize("source", lockfile.Source)
def test_the_usual_clients_supply_the_default_address(source, monkeypatch):
    monkeypatch.delenv(repositories.MIRROR_VARIABLES[source], raising=False)
    assert repositories.base_url(source).startswith("https://")


def test_the_committed_locks_can_be_read():
    locks = [p for p in REPOSITORY.glob("roles/*/files/*.lock") if p.stem != "requirements"]
    assert locks
    assert all(lockfile.read(path, "x86_64") for path in locks)
