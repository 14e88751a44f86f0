"""Restore PostgreSQL with pgBackRest."""

DOCUMENTATION = r"""
module: postgres_restore
short_description: Restore the PostgreSQL role's cluster with pgBackRest
description:
  - It is private to the recovery role, and may change in any release.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared
options:
  version:
    description: PostgreSQL's major version.
    type: str
    required: true
  until:
    description: An ISO 8601 time, or V(latest) for the end of the archived WAL.
    type: str
    default: latest
  adopt:
    description: Restore nothing. Move a server that was restored by other means to a new timeline.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Restore PostgreSQL
  messina.stack.postgres_restore:
    version: "15"
"""

RETURN = r"""
summary:
  description: What came of it, or in check mode the plan.
  returned: success
  type: list
  elements: str
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from messina.config.moments import parse_moment
from messina.provision.module import run
from messina.recovery.postgres import PostgresRestore


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "version": {"type": "str", "required": True},
            "until": {"type": "str", "default": "latest"},
            "adopt": {"type": "bool", "default": False},
        },
        supports_check_mode=True,
    )

    def work() -> dict[str, Any]:
        until = module.params["until"]
        is_latest = until.strip().lower() == "latest"
        instant = None if is_latest else parse_moment(until, overwrites=True)
        restore = PostgresRestore(module.params["version"], instant)
        if module.params["adopt"]:
            return {"changed": True, "summary": [] if module.check_mode else restore.adopt()}
        return {
            "changed": True,
            "summary": restore.plan() if module.check_mode else restore.apply(),
        }

    run(module, work)


if __name__ == "__main__":
    main()
