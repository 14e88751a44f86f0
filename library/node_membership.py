"""Take one step in adding or removing a ScyllaDB node."""

DOCUMENTATION = r"""
module: node_membership
short_description: Take one step in adding or removing a ScyllaDB node
description:
  - It is private to the roles, and may change in any release.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared.without_diff
  - messina.stack.shared.scylla
options:
  step:
    description: V(check) and V(remove_dead) run on a peer, and the others on the node.
    type: str
    required: true
    choices: [check, decommission, remove_dead, clean_up]
  address: {description: The leaving node's address., type: str}
  dead: {description: Whether it will never run again., type: bool, default: false}
  host_id: {description: What V(check) returned., type: str}
  api_url: {description: This node's REST API., type: str, default: "http://127.0.0.1:10000"}
"""

EXAMPLES = r"""
- name: Delete the rows that the node no longer owns
  messina.stack.node_membership:
    scylla: {hosts: [10.0.0.11]}
    step: clean_up
"""

RETURN = r"""
host_id:
  description: The node's, or null if it has left already.
  returned: for V(check)
  type: str
"""

from contextlib import closing
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from messina.clients.scylla.rest import Rest
from messina.provision.kafka.options import SCYLLA, scylla_settings
from messina.provision.module import Unlogged, run
from messina.provision.scylla import membership as ring


class _Module(Unlogged, AnsibleModule):  # type: ignore[misc]
    pass


def main() -> None:
    steps = ["check", "decommission", "remove_dead", "clean_up"]
    module = _Module(
        argument_spec={
            "scylla": SCYLLA,
            "step": {"type": "str", "required": True, "choices": steps},
            "address": {"type": "str"},
            "dead": {"type": "bool", "default": False},
            "host_id": {"type": "str"},
            "api_url": {"type": "str", "default": "http://127.0.0.1:10000"},
        },
        required_if=[("step", "check", ["address"]), ("step", "remove_dead", ["host_id"])],
        supports_check_mode=True,
    )

    def work() -> dict[str, Any]:
        given = module.params
        with closing(Rest(given["api_url"])) as rest:
            if given["step"] == "check":
                login, address = scylla_settings(given), given["address"]
                return {"host_id": ring.check_removable(rest, login, address, dead=given["dead"])}
            if module.check_mode:
                return {"changed": True}
            if given["step"] == "remove_dead":
                ring.remove_dead(rest, given["host_id"])
            elif given["step"] == "decommission":
                ring.decommission(rest)
            else:
                ring.clean_up(rest)
        return {"changed": True}

    run(module, work)


if __name__ == "__main__":
    main()
