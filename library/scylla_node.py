"""Run a ScyllaDB node with its present configuration."""

DOCUMENTATION = r"""
module: scylla_node
short_description: Run a ScyllaDB node with its present configuration
description:
  - Starts C(scylla-server), or restarts it if O(files) differ from those it was started with.
  - A node that serves is restarted only while it sees every other as up, and is drained first.
  - Returns once the node accepts the login. Fails at once, with its log, if the node dies.
  - It is private to the roles, and may change in any release.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared
  - messina.stack.shared.scylla
notes:
  - Give the node's own address in O(scylla).
options:
  files:
    description: The files that the node reads when it starts.
    type: list
    elements: path
    required: true
  timeout:
    description: How many seconds a living node may take to serve CQL.
    type: int
    default: 14400
  gate_timeout:
    description: Seconds to wait for the whole ring around a restart. Without it, none is needed.
    type: int
  package:
    description: What to upgrade to while the node is down, as apt takes it.
    type: str
  api_url:
    description: The node's REST API.
    type: str
    default: http://127.0.0.1:10000
"""

EXAMPLES = r"""
- name: Run the node
  messina.stack.scylla_node:
    scylla:
      hosts: [10.0.0.11]
      user: admin
      password: "{{ messina_scylla_admin_password }}"
    files: [/etc/scylla/scylla.yaml]
"""

RETURN = r"""
diff:
  description: The state before and after.
  returned: changed
  type: dict
"""

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from messina.provision.kafka.options import SCYLLA, scylla_settings
from messina.provision.module import Unlogged, run
from messina.provision.scylla import node


class _Module(Unlogged, AnsibleModule):  # type: ignore[misc]
    pass


def main() -> None:
    module = _Module(
        argument_spec={
            "scylla": SCYLLA,
            "files": {"type": "list", "elements": "path", "required": True},
            "timeout": {"type": "int", "default": 14400},
            "gate_timeout": {"type": "int"},
            "package": {"type": "str"},
            "api_url": {"type": "str", "default": "http://127.0.0.1:10000"},
        },
        supports_check_mode=True,
    )
    given = module.params
    run(
        module,
        lambda: node.ensure_running(
            scylla_settings(given),
            [Path(p) for p in given["files"]],
            given["timeout"],
            api_url=given["api_url"],
            gate_seconds=given["gate_timeout"],
            package=given["package"],
            check=module.check_mode,
        ).as_result(),
    )


if __name__ == "__main__":
    main()
