"""Let consumers read the events of their tables."""

DOCUMENTATION = r"""
module: kafka_consumers
short_description: Let consumers read the events of their tables
description:
  - Gives each consumer a login, its tables' topics, groups of its own and the topics' progress.
  - It takes away a consumer's right to read any other topic.
  - A consumer that it made and that is no longer listed loses its password and all its ACLs.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared
  - messina.stack.shared.kafka
options:
  consumers:
    description: Every consumer.
    type: list
    elements: dict
    required: true
    suboptions:
      name: {description: Its Kafka user., type: str, required: true}
      password: {description: Its password., type: str, required: true}
      tables: {description: Patterns of tables., type: list, elements: str, required: true}
  tables:
    description: The tables that have topics, among which the patterns choose.
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
- name: Let billing read the shop's events
  messina.stack.kafka_consumers:
    kafka: "{{ kafka_admin_login }}"
    consumers:
      - {name: billing, password: "{{ billing_password }}", tables: [shop.*, "!shop.cards"]}
    tables: [shop.orders, shop.cards]
"""

RETURN = r"""
diff:
  description: The ACLs and the logins that differ, under C(before) and C(after).
  returned: changed
  type: dict
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from messina.config.services import KafkaSettings
from messina.model.names import TableName
from messina.provision.kafka import consumers, options
from messina.provision.module import run


def main() -> None:
    names = {"type": "list", "elements": "str", "required": True}
    consumer = {
        "name": {"type": "str", "required": True},
        "password": {"type": "str", "required": True, "no_log": True},
        "tables": names,
    }
    module = AnsibleModule(
        argument_spec={
            "kafka": options.KAFKA,
            "consumers": {**names, "elements": "dict", "options": consumer},
            "tables": names,
        },
        supports_check_mode=True,
    )

    def work() -> dict[str, Any]:
        given, check = module.params, module.check_mode
        kafka = options.section(KafkaSettings, given, "kafka")
        tables = [*map(TableName.parse, given["tables"])]
        change = consumers.ensure(kafka, given["consumers"], tables, module.warn, check=check)
        return change.as_result()

    run(module, work)


if __name__ == "__main__":
    main()
