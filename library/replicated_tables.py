"""Prepare tables for replication."""

DOCUMENTATION = r"""
module: replicated_tables
short_description: Prepare tables for replication
description:
  - Switches CDC on, makes each table's stage, replica and history, and asks for its first backfill.
  - Refuses, before changing anything, a list with a table that cannot be replicated.
  - Returns what the modules for topics, subjects and connectors need.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared
  - messina.stack.shared.scylla
notes:
  - The login in O(scylla) must be allowed to alter the tables.
options:
  postgres:
    description: How to reach PostgreSQL as the role that is to own the tables.
    type: dict
    required: true
    suboptions:
      dsn: {description: A connection string without the password., type: str, required: true}
      password: {description: The password., type: str}
  tables:
    description: The tables, as in C(messina_tables).
    type: list
    elements: dict
    required: true
  capture:
    description: The configuration's C(capture) section.
    type: dict
    default: {}
  sink_user:
    description: The PostgreSQL role that the sink connects as. It may only add to the stage.
    type: str
    required: true
  sink_settings:
    description: Connector settings for every sink, merged last. Give passwords as references.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Prepare the ledger
  messina.stack.replicated_tables:
    scylla:
      hosts: [10.0.0.11]
      user: admin
      password: "{{ messina_scylla_admin_password }}"
    postgres:
      dsn: host=10.0.0.31 dbname=messina user=messina_pipeline
      password: "{{ messina_postgres_pipeline_password }}"
    tables:
      - name: trading.balance_ledger
    sink_user: messina_sink
"""

RETURN = r"""
topics:
  description: For M(messina.stack.kafka_topic).
  returned: success
  type: list
subjects:
  description: For M(messina.stack.registry_subject).
  returned: success
  type: list
connectors:
  description: For M(messina.stack.kafka_connector).
  returned: success
  type: list
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from messina.ansible_module import run
from messina.config.settings import Settings, parse
from messina.provision import replicated_tables, stream_plan
from messina.provision.options import POSTGRES, given
from messina.provision.scylla_options import SCYLLA


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "scylla": SCYLLA,
            "postgres": POSTGRES,
            "tables": {"type": "list", "elements": "dict", "required": True},
            "capture": {"type": "dict", "default": {}},
            "sink_user": {"type": "str", "required": True},
            "sink_settings": {"type": "dict", "default": {}},
        },
        supports_check_mode=True,
    )
    params = module.params

    def work() -> dict[str, Any]:
        sections = {name: given(params[name]) for name in ("scylla", "postgres", "capture")}
        settings = parse(Settings, {**sections, "tables": params["tables"]}, "The task")
        change, tables = replicated_tables.ensure(
            settings, params["sink_user"], check=module.check_mode
        )
        return change.as_result() | {
            "topics": stream_plan.topics(tables),
            "subjects": replicated_tables.subjects(tables),
            "connectors": stream_plan.connectors(tables, params["sink_settings"]),
        }

    run(module, work)


if __name__ == "__main__":
    main()
