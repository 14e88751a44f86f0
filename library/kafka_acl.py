"""Allow Kafka users to do things."""

DOCUMENTATION = r"""
module: kafka_acl
short_description: Allow Kafka users to do things
description:
  - Adds and removes ACLs that allow a user something from any host. Others are left alone.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared
  - messina.stack.shared.kafka
options:
  acls:
    description: The ACLs.
    type: list
    elements: dict
    default: []
    suboptions:
      user: {description: The Kafka user that it allows., type: str, required: true}
      operations:
        description: What it allows.
        type: list
        elements: str
        required: true
        choices: [read, write, create, delete, alter, describe, describe_configs, alter_configs]
      resource:
        description: The kind of resource.
        type: str
        choices: [topic, group, transactional_id]
        default: topic
      name: {description: The resource's name., type: str, required: true}
      prefix: {description: Whether names need only start so., type: bool, default: false}
      state:
        description: Whether it exists.
        type: str
        choices: [present, absent]
        default: present
  pipeline_tables:
    description: Also allow the pipeline's two users what they need for these tables.
    type: list
    elements: str
  connect_topics:
    description: With O(pipeline_tables), further topics that Connect may read and write.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Let the analysts read the ledger's events
  messina.stack.kafka_acl:
    kafka: "{{ kafka_admin_login }}"
    acls:
      - {user: analytics, operations: [read], name: trading.balance_ledger}
      - {user: analytics, operations: [read], resource: group, name: analytics-, prefix: true}
"""

RETURN = r"""
diff:
  description: The ACLs that are removed, under C(before), and added, under C(after).
  returned: changed
  type: dict
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from messina.clients.kafka import names
from messina.config.services import KafkaSettings
from messina.model.names import TableName
from messina.provision.kafka import acls, options
from messina.provision.module import run

_OPERATIONS = ["read", "write", "create", "delete", "alter", "describe"]
_ACL = {
    "user": {"type": "str", "required": True},
    "operations": {
        "type": "list",
        "elements": "str",
        "required": True,
        "choices": [*_OPERATIONS, "describe_configs", "alter_configs"],
    },
    "resource": {"default": "topic", "choices": ["topic", "group", "transactional_id"]},
    "name": {"type": "str", "required": True},
    "prefix": {"type": "bool", "default": False},
    "state": {"default": "present", "choices": ["present", "absent"]},
}


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "kafka": options.KAFKA,
            "acls": {"type": "list", "elements": "dict", "default": [], "options": _ACL},
            "pipeline_tables": {"type": "list", "elements": "str"},
            "connect_topics": {"type": "list", "elements": "str", "default": []},
        },
        supports_check_mode=True,
    )

    def work() -> dict[str, Any]:
        given = module.params
        kafka = options.section(KafkaSettings, given, "kafka")
        present, absent = (acls.declare(given["acls"], s) for s in ("present", "absent"))
        if given["pipeline_tables"] is not None:
            tables = [*map(TableName.parse, given["pipeline_tables"])]
            present |= acls.of_pipeline(names.of(kafka), tables, given["connect_topics"])
        return acls.ensure(kafka, present, absent, check=module.check_mode).as_result()

    run(module, work)


if __name__ == "__main__":
    main()
