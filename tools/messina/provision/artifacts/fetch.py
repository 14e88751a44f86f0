"""Fetch locked artefacts into the controller's cache, trusting nothing but their hashes."""

import hashlib
import platform
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

from messina.core.errors import MessinaError, UnavailableError
from messina.core.retry import retried
from messina.provision.artifacts import cache, conda, lockfile, repositories
from messina.provision.artifacts.lockfile import Artifact

_PARALLEL = 8
_SILENCE_SECONDS = 60
_DOWNLOAD_SECONDS = 900


def fetch(lock: Path, machine: str | None = None) -> list[Path]:
    """Return a verified file for each artefact that `lock` lists for `machine` (default: ours)."""
    wanted = lockfile.read(lock, machine or platform.machine())
    missing = [artifact for artifact in wanted if not _is_cached(artifact)]
    if missing:
        _download_all(missing)
    return [cache.root() / _entry(artifact) for artifact in wanted]


def unpack_conda(package: Path) -> Path:
    """Return a directory, not to be changed, that holds a fetched conda package's files."""
    entry = f"unpacked/{package.parent.name}"
    return cache.once(entry, lambda directory: conda.unpack(package, directory))


def sha256_of(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def _entry(artifact: Artifact) -> str:
    return f"artifacts/{artifact.sha256}/{artifact.file_name}"


def _is_cached(artifact: Artifact) -> bool:
    """Tell whether the cache has the file, and drop a damaged copy."""
    path = cache.root() / _entry(artifact)
    if path.is_file() and sha256_of(path) != artifact.sha256:
        path.unlink(missing_ok=True)
    return path.is_file()


def _download_all(artifacts: list[Artifact]) -> None:
    bases = {source: repositories.base_url(source) for source in {a.source for a in artifacts}}
    with httpx.Client(timeout=_SILENCE_SECONDS, follow_redirects=True) as client:

        def store(artifact: Artifact) -> None:
            url = f"{bases[artifact.source]}/{artifact.location}"
            cache.once(_entry(artifact), lambda path: _download(client, url, artifact, path))

        with ThreadPoolExecutor(_PARALLEL) as pool:
            # The first failure cancels the downloads that have not begun.
            list(pool.map(store, artifacts))


@retried
def _download(client: httpx.Client, url: str, artifact: Artifact, path: Path) -> None:
    # A mirror's address may carry a login, so messages name only the path.
    failure = f"Cannot fetch {artifact.location}"
    hint = (
        f"Check the network, or name a mirror in {repositories.MIRROR_VARIABLES[artifact.source]}."
    )
    deadline = time.monotonic() + _DOWNLOAD_SECONDS
    try:
        with client.stream("GET", url) as response, path.open("wb") as file:
            if not response.is_success:
                passing = response.is_server_error or response.status_code == 429
                kind = UnavailableError if passing else MessinaError
                raise kind(f"{failure}: HTTP {response.status_code}", hint)
            for block in response.iter_bytes():
                if time.monotonic() > deadline:
                    raise MessinaError(f"{failure} within {_DOWNLOAD_SECONDS} s", hint)
                file.write(block)
    except (httpx.InvalidURL, httpx.UnsupportedProtocol) as error:
        raise MessinaError(f"{failure}: the mirror is not an http(s) URL", hint) from error
    except httpx.HTTPError as error:
        raise UnavailableError(f"{failure}: {error}", hint) from error
    if (found := sha256_of(path)) != artifact.sha256:
        raise MessinaError(
            f"{artifact.location} has the SHA-256 {found}, but the lock says {artifact.sha256}",
            "The file was discarded. Check the mirror; change the lock only if you trust the file.",
        )
