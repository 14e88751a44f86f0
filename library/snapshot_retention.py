"""Clear a node's old snapshots."""

DOCUMENTATION = r"""
module: snapshot_retention
short_description: Clear a node's old snapshots
description:
  - Clears the snapshots that Messina took on this node more than C(backup.local_retention) ago.
  - Leaves all other snapshots, and the repository, alone.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared
  - messina.stack.shared.config
"""

EXAMPLES = r"""
- name: Clear old snapshots
  messina.stack.snapshot_retention:
"""

RETURN = r"""
cleared:
  description: The tags that were cleared.
  returned: success
  type: list
  elements: str
"""

from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from messina.backup.create.run import expire_snapshots
from messina.config.settings import load
from messina.provision.change import Change
from messina.provision.module import run


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "config": {"type": "path", "default": "/etc/messina/messina.yml"},
        },
        supports_check_mode=True,
    )

    def work() -> dict[str, Any]:
        settings = load(Path(module.params["config"]))
        tags = expire_snapshots(settings, dry_run=module.check_mode)
        return {"cleared": tags, **Change({"expired": tags}, {"expired": []}).as_result()}

    run(module, work)


if __name__ == "__main__":
    main()
