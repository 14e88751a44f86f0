"""Make a directory of packages into a signed repository, which the role checks as the vendor's."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from messina.provision.artifacts import cache
from messina_lab.programs import run

_ARCHITECTURES = ("amd64", "arm64")
_INDEX_SECONDS = 600


def index(directory: Path) -> None:
    """apt can then read it in two ways.

    Like the vendor's, with `key.asc`: `deb [signed-by=KEY] URL stable main`.
    Flat and unsigned: `deb [trusted=yes] URL ./`.
    """
    listing = ("env", "--chdir", directory, "apt-ftparchive", "packages", ".")
    packages, suite = run(*listing, timeout=_INDEX_SECONDS), directory / "dists/stable"
    for place in (directory, *(suite / f"main/binary-{name}" for name in _ARCHITECTURES)):
        place.mkdir(parents=True, exist_ok=True)
        (place / "Packages").write_text(packages)
    fields = ["Codename=stable", "Components=main", f"Architectures={' '.join(_ARCHITECTURES)}"]
    options = [f"-oAPT::FTPArchive::Release::{field}" for field in fields]
    (suite / "Release").unlink(missing_ok=True)  # or it would list itself
    (suite / "Release").write_text(run("apt-ftparchive", *options, "release", suite))
    # One key for all labs, so that a host which trusts it can upgrade.
    secret_key = cache.once("signing-key.asc", _generate)
    with _gpg() as gpg:
        run(*gpg, "--import", secret_key)
        (suite / "InRelease").write_text(run(*gpg, "--output=-", "--clearsign", suite / "Release"))
        (directory / "key.asc").write_text(run(*gpg, "--export"))


def _generate(secret_key: Path) -> None:
    with _gpg() as gpg:
        run(*gpg, "--quick-generate-key", "Messina lab", "ed25519", "sign", "never")
        secret_key.touch(mode=0o600)
        secret_key.write_text(run(*gpg, "--export-secret-keys"))


@contextmanager
def _gpg() -> Iterator[tuple[str, ...]]:
    """Yield the command for a keyring of its own, whose agent ends with it."""
    with tempfile.TemporaryDirectory() as home:
        try:
            yield ("gpg", "--homedir", home, "--batch", "--armor", "--passphrase", "")
        finally:
            run("gpgconf", "--homedir", home, "--kill", "gpg-agent")
