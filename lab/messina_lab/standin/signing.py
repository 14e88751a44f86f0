"""Sign the repository, so that the role checks it just as it checks the vendor's."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from messina.provision import cache
from messina_lab.standin import tools


def sign(release: Path, *, signed: Path, public_key: Path) -> None:
    # One key for all builds, so that a host which trusts it can upgrade.
    secret_key = cache.once("standin/signing-key.gpg", _generate)
    with _gpg() as gpg:
        tools.run(*gpg, "--import", secret_key)
        signed.write_bytes(tools.run(*gpg, "--output", "-", "--clearsign", release))
        public_key.write_bytes(tools.run(*gpg, "--armor", "--export"))


def _generate(secret_key: Path) -> None:
    with _gpg() as gpg:
        tools.run(*gpg, "--quick-generate-key", "Messina lab stand-in", "ed25519", "sign", "never")
        secret_key.touch(mode=0o600)
        secret_key.write_bytes(tools.run(*gpg, "--export-secret-keys"))


@contextmanager
def _gpg() -> Iterator[tuple[str, ...]]:
    """Yield the command for a keyring of its own, whose agent ends with it."""
    with tempfile.TemporaryDirectory() as home:
        try:
            yield ("gpg", "--homedir", home, "--batch", "--passphrase", "")
        finally:
            tools.run("gpgconf", "--homedir", home, "--kill", "gpg-agent")
