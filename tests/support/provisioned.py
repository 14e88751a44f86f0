"""The shared lab. It stays up between runs, and is provisioned again when its sources change."""

import hashlib
from pathlib import Path

from tests.support.lab import NO_UNASKED_BACKUP, REPOSITORY, Lab

from messina_lab.state import STATE

# Just above the nodes' write timeout.
_SHORT_WINDOW = "messina_confidence_window: 2500ms\n"
_SOURCES = ("roles", "playbooks", "library", "action_plugins", "tools", "lab", "requirements.lock")
VERBOSE = ("-vvvv", "--diff")


def is_current(lab):
    """Whether it was provisioned from this checkout as it now is. If so, see that it runs."""
    if not (_stamp(lab).exists() and _stamp(lab).read_text() == _fingerprint()):
        return False
    lab.command("up")
    return True


def provision(lab, programs):
    """With the `bin` of an installed wheel, outside the checkout. Return Ansible's output."""
    _stamp(lab).unlink(missing_ok=True)
    installed = Lab(lab.name, programs)
    installed.command("up")
    Path(lab.info["inventory"], "group_vars/all/tests.yml").write_text(
        _SHORT_WINDOW + NO_UNASKED_BACKUP
    )
    run = installed.playbook("messina.stack.site", *VERBOSE)
    _stamp(lab).write_text(_fingerprint())
    return run.output


def _stamp(lab):
    return STATE / lab.name / "provisioned-from"


def _fingerprint():
    digest = hashlib.sha256()
    for source in _SOURCES:
        for path in [REPOSITORY / source, *sorted((REPOSITORY / source).rglob("*"))]:
            if path.is_file() and path.suffix != ".pyc":
                digest.update(b"%s\0%s" % (bytes(path.relative_to(REPOSITORY)), path.read_bytes()))
    return digest.hexdigest()
