"""The keys with which the controller and the hosts know each other."""

from pathlib import Path

from messina_lab import files
from messina_lab.programs import run
from messina_lab.state import Lab
from messina_lab.topology import Host

# Ansible reads every file in an inventory directory as inventory, except hidden ones.
KEY = ".ssh/id_ed25519"
KNOWN_HOSTS = ".ssh/known_hosts"


def ensure_keys(lab: Lab) -> None:
    _generate(lab.inventory / KEY)
    lines = [f"{lab.address(host)} {_generate(_host_key(lab, host))}" for host in lab.hosts]
    files.write(lab.inventory / KNOWN_HOSTS, "".join(lines))
    aliases = "".join(f"Host {host.name}\n  HostName {lab.address(host)}\n" for host in lab.hosts)
    files.write(
        lab.ssh_config,
        f"User root\nIdentityFile {lab.inventory / KEY}\nIdentitiesOnly yes\n"
        f"UserKnownHostsFile {lab.inventory / KNOWN_HOSTS}\nStrictHostKeyChecking yes\n{aliases}",
    )


def install_keys(lab: Lab, host: Host, root: Path) -> None:
    files.write(root / "etc/ssh/ssh_host_ed25519_key", _host_key(lab, host).read_text(), 0o600)
    files.write(root / "etc/ssh/sshd_config.d/lab.conf", "HostKey /etc/ssh/ssh_host_ed25519_key\n")
    (root / "root").mkdir(mode=0o700, exist_ok=True)
    files.write(root / "root/.ssh/authorized_keys", _generate(lab.inventory / KEY), 0o600)


def _host_key(lab: Lab, host: Host) -> Path:
    return lab.directory / "hosts" / host.name / "host_key"


def _generate(key: Path) -> str:
    """Make a key pair unless it exists, and return its public half."""
    public = key.with_suffix(".pub")
    if not public.exists():
        key.parent.mkdir(parents=True, exist_ok=True)
        key.unlink(missing_ok=True)
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "messina-lab", "-f", key)
    return public.read_text()
