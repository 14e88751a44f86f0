"""Which of a host's files are Messina's, on a tree that stands for the host."""

import pytest

from messina.core.errors import MessinaError
from messina.model.names import TableName
from messina.provision import uninstall
from messina.provision.tables.restoring import Restoring

OURS = "# Written by Ansible.\n"
PASSWD = """\
messina:x:990:990::/nonexistent:/usr/sbin/nologin
messina-agent:x:991:991::/nonexistent:/usr/sbin/nologin
messina-ops:x:1000:1000::/home/messina-ops:/bin/bash
kafka:x:992:992::/nonexistent:/usr/sbin/nologin
"""


def make(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)


@pytest.fixture
def root(tmp_path):
    make(tmp_path, {"etc/passwd": PASSWD, "etc/systemd/system/messina-scan.service": OURS})
    return tmp_path


def test_only_what_the_roles_made_is_chosen(root):
    make(
        root,
        {
            "etc/systemd/system/messina-reconcile.timer": OURS,
            "etc/systemd/system/messina-report.service": "[Unit]\n",
            "etc/systemd/system/kafka.service": OURS,
            "etc/cron.d/messina-backup": OURS,
            "etc/cron.d/messina-mine": "",
            "var/lib/messina-backups/manifest": "",
            "var/lib/messina-prometheus/wal": "",
            "var/lib/messina-node/state": "",
            "etc/messina/messina.yml": "",
            "etc/messina/tls/ca.pem": "",
        },
    )
    found = uninstall.find(root)
    assert found.removed == [
        "Cron jobs: messina-backup",
        "Services and timers: messina-reconcile.timer, messina-scan.service",
        "Files: /etc/messina/messina.yml, /etc/messina/tls, /var/lib/messina-node,"
        " /opt/messina/venv",
        "Users: messina, messina-agent",
    ]
    assert "The data in /var/lib/messina-prometheus" in found.kept


def test_a_server_keeps_what_it_needs_to_start_again(root):
    kept = ["etc/messina/tls/ca.pem", "etc/messina/tls/kafka.pem", "var/lib/messina-started/kafka"]
    gone = ["etc/messina/tls/exporter.pem", "var/lib/messina-started/messina-exporter"]
    make(root, dict.fromkeys([*kept, *gone, "opt/messina/bundles/kafka/a.jar"], ""))
    assert uninstall.find(root).files == [root / name for name in gone]


@pytest.mark.parametrize(
    ("command", "group", "is_refused"),
    [
        ("backup", "cron.service", True),
        ("scan", "messina-scan.service", False),
        ("agent", "cron.service", False),
    ],
)
def test_a_command_that_is_no_service_is_waited_for(root, command, group, is_refused):
    words = ["/opt/messina/venv/bin/python", "/usr/local/bin/messina", command, "--json", ""]
    make(root, {"proc/7/cmdline": "\0".join(words), "proc/7/cgroup": f"0::/system.slice/{group}"})
    if is_refused:
        with pytest.raises(MessinaError, match=r"`messina backup` is running.*process 7"):
            uninstall.require_idle(uninstall.find(root))
    else:
        uninstall.require_idle(uninstall.find(root))


def test_an_unfinished_restore_is_refused(root):
    restoring = Restoring({TableName("ks", "t"): "Run it again."})
    with pytest.raises(MessinaError, match=r"restore of ks\.t"):
        uninstall.require_idle(uninstall.find(root), restoring)
