"""Remove what a table that has left the list still has."""

DOCUMENTATION = r"""
module: table_removal
short_description: Remove what a table that has left the list still has in each system
description:
  - Removes its connectors, topics, subjects, checkpoints, CDC log, grants and PostgreSQL tables.
  - Leaves the table's rows, the backup repository, the register of erasures and the evidence.
  - Refuses a table that O(tables) or the host's configuration lists.
  - It is private to the roles, and may change in any release.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared.without_diff
  - messina.stack.shared.config
options:
  table:
    description: The table, as C(keyspace.table).
    type: str
    required: true
  tables: {description: As in C(messina_tables)., type: list, elements: dict, required: true}
  scylla:
    description: An administrator's login. Without one, ScyllaDB is left as it is.
    type: dict
  kafka:
    description: An administrator's login. Without one, the pipeline's deletes the topics.
    type: dict
  cdc:
    description: Whether to remove the CDC log. By default, if Messina switched it on.
    type: bool
"""

EXAMPLES = r"""
- name: Remove the ledger
  messina.stack.table_removal:
    table: trading.balance_ledger
    tables: "{{ messina_tables }}"
"""

RETURN = r"""
plan:
  description: What it removes, and what it keeps.
  returned: success
  type: str
"""

from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from messina.config.services import KafkaSettings
from messina.config.settings import load
from messina.model.names import TableName
from messina.provision.kafka import options
from messina.provision.module import Unlogged, run
from messina.provision.tables import removal
from messina.provision.tables.restoring import Restoring
from messina.provision.tables.table_list import TableList


class _Module(Unlogged, AnsibleModule):  # type: ignore[misc]
    pass


def main() -> None:
    module = _Module(
        argument_spec={
            "config": options.CONFIG,
            "table": {"type": "str", "required": True},
            "tables": options.REPLICATION["tables"],
            "scylla": {**options.SCYLLA, "required": False},
            "kafka": {**options.KAFKA, "required": False},
            "cdc": {"type": "bool"},
        },
        supports_check_mode=True,
    )
    params = module.params

    def work() -> dict[str, Any]:
        request = removal.Request(
            TableName.parse(params["table"]),
            options.scylla_settings(params) if params["scylla"] else None,
            options.section(KafkaSettings, params, "kafka") if params["kafka"] else None,
            params["cdc"],
        )
        removal.refuse_listed(request.name, TableList(params["tables"]))
        settings, restoring = load(Path(params["config"])), Restoring.read(params["config"])
        plan = removal.remove(settings, request, restoring, check=module.check_mode)
        return {"changed": bool(plan.steps), "plan": str(plan)}

    run(module, work)


if __name__ == "__main__":
    main()
