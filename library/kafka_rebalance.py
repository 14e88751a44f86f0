"""Share the partitions evenly among some brokers."""

DOCUMENTATION = r"""
module: kafka_rebalance
short_description: Share the partitions evenly among some brokers
description:
  - It is private to the roles, and may change in any release.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared
  - messina.stack.shared.kafka
options:
  java: {description: What runs Kafka's classes., type: list, elements: str, required: true}
  brokers: {description: The ids of those that stay., type: list, elements: int, required: true}
  replicas: {description: The fewest that a topic is to have., type: int, default: 1}
  min_insync: {description: The cluster's C(min.insync.replicas) afterwards., type: int}
  exempt: {description: Topics that keep fewer., type: list, elements: str, default: []}
  throttle: {description: Bytes a second for each broker., type: int, required: true}
  forget: {description: The id of a stopped broker to unregister afterwards., type: int}
"""

EXAMPLES = r"""
- name: Empty the fourth broker
  messina.stack.kafka_rebalance:
    kafka: "{{ as_a_broker }}"
    java: [java, -cp, /opt/kafka/*]
    brokers: [1, 2, 3]
    throttle: 50000000
"""

RETURN = r"""

"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from messina.config.services import KafkaSettings
from messina.provision.change import Change
from messina.provision.kafka import options
from messina.provision.kafka.moves import Brokers
from messina.provision.module import run


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "kafka": options.KAFKA,
            "java": {"type": "list", "elements": "str", "required": True},
            "brokers": {"type": "list", "elements": "int", "required": True},
            "replicas": {"type": "int", "default": 1},
            "min_insync": {"type": "int"},
            "exempt": {"type": "list", "elements": "str", "default": []},
            "throttle": {"type": "int", "required": True},
            "forget": {"type": "int"},
        },
        supports_check_mode=True,
    )
    given = module.params

    def fewest(topic: str) -> int:
        return 1 if topic in given["exempt"] else int(given["replicas"])

    def work() -> dict[str, Any]:
        brokers = Brokers(options.section(KafkaSettings, given, "kafka"), given["java"])
        check = module.check_mode
        change = brokers.rebalance(given["brokers"], fewest, given["throttle"], check=check)
        if given["forget"] is not None and not check:
            brokers.forget(given["forget"])
        if given["min_insync"] is not None:
            quorum = brokers.set_min_insync(given["brokers"][0], given["min_insync"], check=check)
            change = Change({**change.before, **quorum.before}, {**change.after, **quorum.after})
        return change.as_result()

    run(module, work)


if __name__ == "__main__":
    main()
