"""Move a blocked table to its next topic."""

DOCUMENTATION = r"""
module: table_migration
short_description: Move a table that changed incompatibly to its next topic
description:
  - Waits until the table's earlier events are promoted, then gives PostgreSQL the new shape.
  - A retyped column stays under its name and the old version, as C(age_v1). With another primary
    key, the whole replica and history stay in that way.
  - Applying the table list afterwards makes the topic and points the sink at it.
  - Changes nothing for a table that is not blocked.
  - It is private to the roles, and may change in any release.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared
  - messina.stack.shared.config
  - messina.stack.shared.scylla
  - messina.stack.shared.replication
options:
  table:
    description: The table to move, as C(keyspace.table).
    type: str
    required: true
  timeout:
    description: Seconds to wait for the table's earlier events.
    type: int
    default: 600
"""

EXAMPLES = r"""
- name: Move the ledger
  messina.stack.table_migration:
    scylla:
      hosts: [10.0.0.11]
      user: admin
      password: "{{ messina_scylla_admin_password }}"
    postgres:
      dsn: host=10.0.0.31 dbname=messina user=messina_pipeline
      password: "{{ messina_postgres_pipeline_password }}"
    tables: "{{ messina_tables }}"
    table: trading.balance_ledger
"""

RETURN = r"""
plan:
  description: The new C(topic), and what is kept in C(postgres). Empty if nothing is to be done.
  returned: success
  type: dict
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from messina.provision.kafka.options import CONFIG, REPLICATION, replication_settings
from messina.provision.module import Unlogged, run
from messina.provision.tables import migration
from messina.provision.tables.restoring import Restoring


class _Module(Unlogged, AnsibleModule):  # type: ignore[misc]
    pass


def main() -> None:
    module = _Module(
        argument_spec={
            **REPLICATION,
            "config": CONFIG,
            "table": {"type": "str", "required": True},
            "timeout": {"type": "int", "default": 600},
        },
        supports_check_mode=True,
    )
    params = module.params

    def work() -> dict[str, Any]:
        change = migration.ensure(
            replication_settings(params),
            params["table"],
            params["timeout"],
            Restoring.read(params["config"]),
            check=module.check_mode,
        )
        return change.as_result() | {"plan": change.after}

    run(module, work)


if __name__ == "__main__":
    main()
