"""Restore a table from a backup."""

DOCUMENTATION = r"""
module: table_restore
short_description: Take a table back to a backup or an instant
description:
  - Replaces the table's rows on the whole cluster, creating the table if it is gone.
  - Verifies the backup first, and keeps a safety snapshot. Run it once, on any node.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared
  - messina.stack.shared.config
options:
  table:
    description: The table as it was backed up, in CQL spelling. C(KEYSPACE.*) is all of a keyspace.
    type: str
    required: true
  backup:
    description: A backup's id. The default is the newest that leads to O(until).
    type: str
  into:
    description: Restore under this name instead.
    type: str
  until:
    description: A time with its zone, V(latest), or V(backup) for no replay. Needed to overwrite.
    type: str
  confirm:
    description: The cluster's name. Needed to overwrite a table.
    type: str
  only_keys:
    description: Undo a mistake only under these keys, each a mapping of columns to values.
    type: raw
  mistake_until:
    description: When the mistake under those keys ended. The default is each one's first delete.
    type: str
  ignore_writers:
    description: Go on though the table is being written to.
    type: bool
    default: false
  accept_inexact:
    description: Overwrite the table though the plan says that the result is not exact.
    type: bool
    default: false
  origin:
    description: The name of the cluster in C(backup_source), to restore from its repository.
    type: str
  without_columns:
    description: Columns to leave empty in a copy, in CQL spelling.
    type: list
    elements: str
"""

EXAMPLES = r"""
- name: Restore the ledger
  messina.stack.table_restore:
    table: trading.balance_ledger
    until: backup
    confirm: production
  run_once: true
  async: 86400
  poll: 5
"""

RETURN = r"""
restore:
  description: The plan and what came of it, as C(messina restore --json) prints them.
  returned: success
  type: dict
summary:
  description: The same in words.
  returned: success
  type: list
  elements: str
"""

from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from messina.config.settings import load
from messina.provision.module import Unlogged, run
from messina.recovery.restore import restore
from messina.recovery.table.request import Request


class _Module(Unlogged, AnsibleModule):  # type: ignore[misc]
    pass


def main() -> None:
    module = _Module(
        argument_spec={
            "table": {"type": "str", "required": True},
            "backup": {"type": "str"},
            "into": {"type": "str"},
            "until": {"type": "str"},
            "confirm": {"type": "str"},
            "only_keys": {"type": "raw", "no_log": False},
            "mistake_until": {"type": "str"},
            "ignore_writers": {"type": "bool", "default": False},
            "accept_inexact": {"type": "bool", "default": False},
            "origin": {"type": "str"},
            "without_columns": {"type": "list", "elements": "str"},
            "config": {"type": "path", "default": "/etc/messina/messina.yml"},
        },
        supports_check_mode=True,
    )

    def work() -> dict[str, Any]:
        settings = load(Path(module.params["config"]))
        asked = {key: value for key, value in module.params.items() if key != "config"}
        asked["keys"] = asked.pop("only_keys")
        result = restore(settings, Request.parse(**asked), dry_run=module.check_mode)
        summary = result.as_lines()
        diff = {"prepared": "\n".join(summary)}
        told = {"changed": True, "restore": result.as_json(), "summary": summary, "diff": diff}
        if result.problem and not module.check_mode:
            module.fail_json(result.problem, **told)
        return told

    run(module, work)


if __name__ == "__main__":
    main()
