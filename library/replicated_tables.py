"""Bring every service in line with the list of tables."""

DOCUMENTATION = r"""
module: replicated_tables
short_description: Bring every service in line with the list of tables
description:
  - Switches CDC on, makes each table's stage, replica and history, and asks for its first backfill.
  - Then keeps the pipeline's grants, and the tables' ACLs, topics, subjects and connectors.
  - Refuses, before changing anything, a list with a table that cannot be replicated.
  - Warns of a table that has changed in a way that its replica cannot follow.
  - Leaves alone, with a warning, a table whose restore is unfinished.
  - It is private to the roles, and may change in any release.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared
  - messina.stack.shared.config
  - messina.stack.shared.kafka
  - messina.stack.shared.scylla
  - messina.stack.shared.replication
notes:
  - The login in O(scylla) must be allowed to alter the tables.
options:
  dropped:
    description: The listed tables that ScyllaDB no longer has. They are left alone.
    type: list
    elements: str
    default: []
  reader:
    description: A ScyllaDB role to let read these tables, and no others.
    type: str
  kafka_admin:
    description: As O(kafka), for an administrator. Without it, ACLs and topics are left as found.
    type: dict
  topic_defaults:
    description: As the C(defaults) of M(messina.stack.kafka_topic).
    type: dict
    required: true
  registry:
    description: How to reach the Schema Registry, as in the configuration file.
    type: dict
    required: true
  connect:
    description: How to reach Kafka Connect, as in the configuration file.
    type: dict
    required: true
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
    kafka: "{{ _messina_kafka }}"
    topic_defaults: {partitions: 8, replication_factor: 3}
    registry: "{{ _messina_registry }}"
    connect: "{{ _messina_connect }}"
    sink_user: messina_sink
"""

RETURN = r"""
left_alone:
  description: The tables that were dropped, or whose restore is unfinished.
  returned: success
  type: list
streamed:
  description: The tables that have topics.
  returned: success
  type: list
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from messina.config.services import HttpSettings, KafkaSettings
from messina.config.settings import need
from messina.model.names import TableName
from messina.provision.change import combined
from messina.provision.kafka import connectors
from messina.provision.kafka.options import (
    CONFIG,
    HTTP,
    KAFKA,
    REPLICATION,
    TOPIC_SHAPE,
    replication_settings,
    section,
)
from messina.provision.module import Unlogged, run
from messina.provision.scylla import reading
from messina.provision.tables import replicated, source_plan, stream_plan
from messina.provision.tables.restoring import Restoring
from messina.provision.tables.streams import Streams


class _Module(Unlogged, AnsibleModule):  # type: ignore[misc]
    pass


def main() -> None:
    module = _Module(
        argument_spec={
            **REPLICATION,
            "config": CONFIG,
            "dropped": {"type": "list", "elements": "str", "default": []},
            "reader": {"type": "str"},
            "kafka": KAFKA,
            "kafka_admin": KAFKA | {"required": False},
            "topic_defaults": {"type": "dict", "required": True, "options": TOPIC_SHAPE},
            "registry": HTTP,
            "connect": HTTP,
            "sink_user": {"type": "str", "required": True},
            "sink_settings": {"type": "dict", "default": {}},
            "source_settings": {"type": "dict", "default": {}},
        },
        supports_check_mode=True,
    )
    params = module.params

    def work() -> dict[str, Any]:
        settings, check = replication_settings(params), module.check_mode
        streams = Streams(
            section(KafkaSettings, params, "kafka"),
            params["kafka_admin"] and section(KafkaSettings, params, "kafka_admin"),
            section(HttpSettings, params, "registry"),
            section(HttpSettings, params, "connect"),
            params["topic_defaults"],
        )
        restoring = Restoring.read(params["config"]).awaiting(
            map(TableName.parse, params["dropped"])
        )
        change, flows, left_alone = replicated.ensure(
            settings, params["sink_user"], module.warn, restoring, check=check
        )
        for flow in flows:
            if flow.blocked:
                module.warn(flow.blocked)
        changes = {"tables": change}
        if role := params["reader"]:
            admin = need(settings.scylla, "scylla")
            changes["grants"] = reading.ensure(admin, role, settings.tables, check=check)
        confidence = settings.capture.confidence_window
        sinks = stream_plan.connectors(flows, params["sink_settings"])
        sources = source_plan.connectors(flows, confidence, params["source_settings"])
        wanted = [*map(connectors.declare, sinks + sources)]
        module.no_log_values.update(secret for found in wanted for secret in found.secrets.values())
        changes |= streams.ensure(flows, wanted, module.warn, check=check)
        return combined(changes).as_result() | {
            "left_alone": [*map(str, left_alone)],
            "streamed": [str(flow.table.name) for flow in flows],
        }

    run(module, work)


if __name__ == "__main__":
    main()
