"""What every Java service's scenario checks on its host."""


def assert_supervised(host, unit, user):
    service = host.service(unit)
    assert service.is_running
    assert service.is_enabled
    assert service.systemd_properties["Restart"] == "always"
    assert service.systemd_properties["StartLimitIntervalUSec"] == "0"
    process = f"/proc/{service.systemd_properties['MainPID']}"
    assert host.file(process).user == user


def assert_hidden(host, unit, *passwords):
    """No password is in a process's arguments, the unit's log, or a file that anyone may read."""
    visible = "\n".join(
        [
            host.check_output("ps -e -ww -o args"),
            host.check_output("journalctl --unit %s --no-pager", unit),
            host.run("runuser -u nobody -- grep -rsh '' /etc/%s /etc/systemd/system", unit).stdout,
        ]
    )
    assert "ExecStart=" in visible
    assert not [index for index, password in enumerate(passwords) if password in visible]
