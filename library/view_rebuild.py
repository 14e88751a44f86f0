"""Rebuild a materialized view."""

DOCUMENTATION = r"""
module: view_rebuild
short_description: Rebuild a materialized view
description:
  - Saves the view's definition, drops it, builds it on every node and compares it with its base.
  - A view that is gone comes from the newest backup that has it. Run it once, on any node.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared
  - messina.stack.shared.config
options:
  view:
    description: The view, in CQL spelling.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Rebuild the balances
  messina.stack.view_rebuild:
    view: trading.user_balances_by_user
  run_once: true
  async: 86400
  poll: 5
"""

RETURN = r"""
summary:
  description: The plan, or what came of it.
  returned: success
  type: list
  elements: str
"""

from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from messina.config.settings import load
from messina.model.names import TableName
from messina.provision.module import run
from messina.recovery.view import rebuild_view


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "view": {"type": "str", "required": True},
            "config": {"type": "path", "default": "/etc/messina/messina.yml"},
        },
        supports_check_mode=True,
    )

    def work() -> dict[str, Any]:
        settings, view = load(Path(module.params["config"])), module.params["view"]
        result = rebuild_view(settings, TableName.parse(view), dry_run=module.check_mode)
        return {"changed": True, "summary": result["summary"]}

    run(module, work)


if __name__ == "__main__":
    main()
