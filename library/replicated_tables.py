"""Prepare tables for replication."""

DOCUMENTATION = r"""
module: replicated_tables
short_description: Prepare tables for replication
description:
  - Switches CDC on, makes each table's stage, replica and history, and asks for its first backfill.
  - Refuses, before changing anything, a list with a table that cannot be replicated.
  - Warns of a table that has changed in a way that its replica cannot follow.
  - Leaves alone, with a warning, a table whose restore is unfinished.
  - Returns what the modules for topics, subjects and connectors need.
  - It is private to the roles, and may change in any release.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared
  - messina.stack.shared.config
  - messina.stack.shared.scylla
  - messina.stack.shared.replication
notes:
  - The login in O(scylla) must be allowed to alter the tables.
options:
  sink_user:
    description: The PostgreSQL role that the sink connects as. It may only add to the stage.
    type: str
    required: true
  sink_settings:
    description: Connector settings for every sink, merged last. Give passwords as references.
    type: dict
    default: {}
  source_settings:
    description: Settings for the vendor's connector on each table that has one, merged last.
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
left_alone:
  description: The tables whose restore is unfinished.
  returned: success
  type: list
streamed:
  description: The tables that have topics.
  returned: success
  type: list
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

from messina.clients.kafka.names import Names
from messina.provision.kafka.options import CONFIG, REPLICATION, replication_settings
from messina.provision.module import Unlogged, run
from messina.provision.tables import replicated, source_plan, stream_plan
from messina.provision.tables.restoring import Restoring


class _Module(Unlogged, AnsibleModule):  # type: ignore[misc]
    pass


def main() -> None:
    module = _Module(
        argument_spec={
            **REPLICATION,
            "config": CONFIG,
            "sink_user": {"type": "str", "required": True},
            "sink_settings": {"type": "dict", "default": {}},
            "source_settings": {"type": "dict", "default": {}},
        },
        supports_check_mode=True,
    )
    params = module.params

    def work() -> dict[str, Any]:
        settings, check = replication_settings(params), module.check_mode
        change, flows, left_alone = replicated.ensure(
            settings,
            params["sink_user"],
            module.warn,
            Restoring.read(params["config"]),
            check=check,
        )
        confidence = settings.capture.confidence_window
        sources = source_plan.connectors(flows, confidence, params["source_settings"])
        for flow in flows:
            if flow.blocked:
                module.warn(flow.blocked)
        return change.as_result() | {
            "left_alone": list(map(str, left_alone)),
            "streamed": [str(flow.table.name) for flow in flows],
            "topics": stream_plan.topics(Names(params["kafka_prefix"]), flows),
            "subjects": stream_plan.subjects(flows),
            "connectors": stream_plan.connectors(flows, params["sink_settings"]) + sources,
        }

    run(module, work)


if __name__ == "__main__":
    main()
