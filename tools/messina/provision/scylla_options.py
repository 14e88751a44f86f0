"""The `scylla` option that modules share."""

from collections.abc import Mapping
from typing import Any

from messina.config.services import ScyllaSettings
from messina.provision.options import section

SCYLLA = {
    "type": "dict",
    "required": True,
    "options": {
        "hosts": {"type": "list", "elements": "str", "required": True},
        "port": {"type": "int", "default": 9042},
        "user": {"type": "str"},
        "password": {"type": "str", "no_log": True},
        "ca": {"type": "path"},
        "local_datacenter": {"type": "str"},
    },
}


def scylla_settings(parameters: Mapping[str, Any]) -> ScyllaSettings:
    return section(ScyllaSettings, parameters, "scylla")
