"""Snapshot every node of the cluster."""

DOCUMENTATION = r"""
module: scylla_snapshot
short_description: Snapshot every node of the cluster
description:
  - Takes a new snapshot of the users' tables on every node, and saves the schema.
  - Run it once, on any node.
  - It becomes a backup when M(messina.stack.snapshot_sync) has uploaded it.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared.without_diff
  - messina.stack.shared.config
"""

EXAMPLES = r"""
- name: Snapshot the cluster
  messina.stack.scylla_snapshot:
  run_once: true
  register: snapshot
"""

RETURN = r"""
id:
  description: What to pass to M(messina.stack.snapshot_sync). The backup will have the same id.
  returned: unless in check mode
  type: str
tables:
  description: The tables in the snapshot.
  returned: success
  type: list
  elements: str
snapshots:
  description: The tag on each node, by address.
  returned: unless in check mode
  type: dict
problems:
  description: Why each node that has no snapshot has none. The backup will then be degraded.
  returned: unless in check mode
  type: list
  elements: str
"""

from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from messina.backup.create.run import snapshot
from messina.config.settings import load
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
        return {"changed": True, **snapshot(settings, dry_run=module.check_mode)}

    run(module, work)


if __name__ == "__main__":
    main()
