"""Upload a snapshot of the cluster to the repository."""

DOCUMENTATION = r"""
module: snapshot_sync
short_description: Upload a snapshot of the cluster to the repository
description:
  - Has every node send the files that the repository lacks, then publishes the backup.
  - Then brings the second copy and the monthly archive up to date, if they are set up.
  - Changes nothing if that has been done, and fails unless the backup is complete.
  - Run it once, on any node.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared.without_diff
  - messina.stack.shared.config
options:
  id:
    description: The id that M(messina.stack.scylla_snapshot) returned.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Upload the snapshot
  messina.stack.snapshot_sync:
    id: "{{ snapshot.id }}"
  run_once: true
"""

RETURN = r"""
backup:
  description: The backup, as C(messina backup list --json) shows it.
  returned: once it has been uploaded
  type: dict
"""

from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from messina.backup.create.run import sync
from messina.config.settings import load
from messina.provision.module import run


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "id": {"type": "str", "required": True},
            "config": {"type": "path", "default": "/etc/messina/messina.yml"},
        },
        supports_check_mode=True,
    )

    def work() -> dict[str, Any]:
        settings = load(Path(module.params["config"]))
        return sync(settings, module.params["id"], dry_run=module.check_mode)

    run(module, work)


if __name__ == "__main__":
    main()
