"""Turn a list of tables and patterns into plain names."""

DOCUMENTATION = r"""
module: table_list
short_description: Turn a list of tables and patterns into plain names
description:
  - It changes nothing, and says how the list differs from the one in the host's configuration.
  - Fails if a pattern matches nothing, or a new table that cannot be replicated.
  - It is private to the roles, and may change in any release.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared.without_diff
  - messina.stack.shared.config
  - messina.stack.shared.scylla
  - messina.stack.shared.replication
options:
  scylla:
    description: Without it, patterns match only the tables that are replicated already.
    required: false
  postgres:
    required: false
  topics:
    description: The names of further topics, which no table's may meet.
    type: list
    elements: str
    default: []
  connectors:
    description: Likewise, of further connectors.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Find the shop's tables
  messina.stack.table_list:
    scylla:
      hosts: [10.0.0.11]
      user: admin
      password: "{{ messina_scylla_admin_password }}"
    postgres:
      dsn: host=10.0.0.31 dbname=messina user=messina_pipeline
      password: "{{ messina_postgres_pipeline_password }}"
    tables:
      - name: shop.*,!shop.tmp_*
"""

RETURN = r"""
tables:
  description: The entries, each with a plain name.
  returned: success
  type: list
dropped:
  description: The names among them that ScyllaDB no longer has.
  returned: success
  type: list
plan:
  description: What applying the list changes, in words.
  returned: success
  type: list
result:
  description: What to say once it is applied.
  returned: success
  type: list
"""

from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from messina.clients.kafka.names import Names
from messina.config.services import PostgresSettings
from messina.provision.kafka.options import CONFIG, REPLICATION, scylla_settings, section
from messina.provision.module import Unlogged, run
from messina.provision.tables import matching
from messina.provision.tables.stream_plan import refuse_clashes
from messina.provision.tables.table_list import TableList


class _Module(Unlogged, AnsibleModule):  # type: ignore[misc]
    pass


def main() -> None:
    optional = {name: REPLICATION[name] | {"required": False} for name in ("scylla", "postgres")}
    others = {
        key: {"type": "list", "elements": "str", "default": []} for key in ("topics", "connectors")
    }
    module = _Module(
        argument_spec={**REPLICATION, **optional, **others, "config": CONFIG},
        required_by={"scylla": "postgres"},
        supports_check_mode=True,
    )

    def work() -> dict[str, Any]:
        given = module.params
        listed, applied = TableList(given["tables"]), matching.last_applied(Path(given["config"]))
        postgres = given["postgres"] and section(PostgresSettings, given, "postgres")
        if given["scylla"]:
            found = matching.match(listed, applied, scylla_settings(given), postgres)
        else:
            found = matching.recall(listed, applied, postgres)
        tables = matching.declared(found.tables)
        names = [table.name for table in tables]
        refuse_clashes(Names(given["kafka_prefix"]), names, given["topics"], given["connectors"])
        for warning in found.warnings:
            module.warn(warning)
        return {
            "changed": False,
            "tables": found.tables,
            "dropped": [*map(str, found.dropped)],
            **matching.summarise(applied, tables),
        }

    run(module, work)


if __name__ == "__main__":
    main()
