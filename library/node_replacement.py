"""One step in the replacement of a ScyllaDB node."""

DOCUMENTATION = r"""
module: node_replacement
short_description: Take one step in the replacement of a ScyllaDB node
description:
  - It is private to the recovery role, and may change in any release.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared
  - messina.stack.shared.config
options:
  step:
    description: V(check) and V(await_down) run on a peer, and the others on the node.
    type: str
    required: true
    choices: [check, measure, set_aside, await_down, joined, repair]
  address:
    description: The node's address.
    type: str
  host_id:
    description: For V(set_aside), what V(check) returned.
    type: str
  keep_files:
    description: Whether the node's files are set aside. If not, they are deleted.
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: See that the node can be replaced
  messina.stack.node_replacement:
    step: check
    address: 10.0.0.12
"""

RETURN = r"""
host_id:
  description: The id to replace. V(measure) gives one only if an earlier run began.
  returned: for V(check) and V(measure)
  type: str
has_joined:
  description: An earlier run has only the repair left.
  returned: for V(measure)
  type: bool
bytes:
  description: What will be set aside.
  returned: for V(measure)
  type: int
kept_in:
  description: Where the node's old files are, if they were kept.
  returned: for V(set_aside)
  type: str
summary:
  description: What came of it.
  returned: for V(repair)
  type: list
  elements: str
"""

from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from messina.config.settings import load, need
from messina.provision.module import run
from messina.recovery import node
from messina.recovery import node as local

_STEPS = ["check", "measure", "set_aside", "await_down", "joined", "repair"]


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "step": {"type": "str", "required": True, "choices": _STEPS},
            "address": {"type": "str"},
            "host_id": {"type": "str"},
            "keep_files": {"type": "bool", "default": True},
            "config": {"type": "path", "default": "/etc/messina/messina.yml"},
        },
        required_if=[
            *(("step", step, ["address"]) for step in ("check", "await_down", "repair")),
            ("step", "set_aside", ["host_id"]),
        ],
        supports_check_mode=True,
    )

    def work() -> dict[str, Any]:
        settings = load(Path(module.params["config"]))
        step, address = module.params["step"], module.params["address"]
        own, keep = need(settings.node, "node"), module.params["keep_files"]
        if step == "check":
            return {"host_id": node.check_replaceable(settings, address)}
        if step == "measure":
            begun = local.unfinished(own)
            return {
                "bytes": local.bytes_to_set_aside(own, keep=keep),
                "host_id": begun and begun.host_id,
                "has_joined": bool(begun and begun.joined_at),
            }
        if module.check_mode:
            return {"changed": True}
        if step == "set_aside":
            kept_in = local.set_aside(own, module.params["host_id"], keep=keep)
            return {"changed": True, "kept_in": str(kept_in or "")}
        if step == "repair":
            summary = node.repair_after(settings, address)
            local.note_repaired(own)
            return {"changed": True, "summary": summary}
        if step == "joined":
            local.note_joined(own)
        else:
            node.await_state(settings, address, down=True)
        return {}

    run(module, work)


if __name__ == "__main__":
    main()
