"""Create Kafka topics and keep their settings."""

DOCUMENTATION = r"""
module: kafka_topic
short_description: Create Kafka topics and keep their settings
description:
  - Never deletes, shrinks or recreates a topic; a change that needs that fails.
  - The broker validates every change before the first is made, in check mode too.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared
  - messina.stack.shared.kafka
options:
  topics:
    description: The topics. Others are left alone.
    type: list
    elements: dict
    required: true
    suboptions:
      name:
        description: Its name.
        type: str
        required: true
      partitions:
        description: How many partitions. Adding some changes which partition a key goes to.
        type: int
      replication_factor:
        description: How many replicas. It cannot be changed here once the topic exists.
        type: int
      config:
        description: The topic's own settings. One that is not listed is removed.
        type: dict
      fallback_config:
        description: Settings that it gets unless O(defaults) has them.
        type: dict
  defaults:
    description: Values for what a topic leaves out. Its C(config) is merged over this one.
    type: dict
    suboptions:
      partitions:
        description: How many partitions. Adding some changes which partition a key goes to.
        type: int
      replication_factor:
        description: How many replicas. It cannot be changed here once the topic exists.
        type: int
      config:
        description: The topic's own settings. One that is not listed is removed.
        type: dict
  keep_existing:
    description:
      - Leave a topic that exists as it is, since someone else owns it.
      - It must still have the C(cleanup.policy), and any C(partitions) that its entry gives.
      - A setting that can lose or refuse records, and is not the declared one, gives a warning.
      - A new topic is made without the settings that Kafka refuses, but for those of its retention.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Create two topics
  messina.stack.kafka_topic:
    kafka:
      client:
        bootstrap.servers: kafka1:9092
        security.protocol: SASL_SSL
        ssl.ca.location: /etc/messina/tls/ca.pem
        sasl.mechanism: SCRAM-SHA-512
        sasl.username: admin
      password: "{{ messina_kafka_admin_password }}"
    defaults: {partitions: 8, replication_factor: 3}
    topics:
      - name: trading.balance_ledger
      - name: checkpoints
        partitions: 1
        config: {cleanup.policy: compact}
"""

RETURN = r"""
diff:
  description: Each topic that differs, by name, under C(before) and C(after).
  returned: changed
  type: dict
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from messina.config.services import KafkaSettings
from messina.provision.kafka import options, topic_risks, topics
from messina.provision.module import run


def main() -> None:
    shape = options.TOPIC_SHAPE
    topic = {
        "name": {"type": "str", "required": True},
        "fallback_config": {"type": "dict"},
        **shape,
    }
    module = AnsibleModule(
        argument_spec={
            "kafka": options.KAFKA,
            "topics": {"type": "list", "elements": "dict", "required": True, "options": topic},
            "defaults": {"type": "dict", "options": shape},
            "keep_existing": {"type": "bool", "default": False},
        },
        supports_check_mode=True,
    )

    def work() -> dict[str, Any]:
        kafka = options.section(KafkaSettings, module.params, "kafka")
        defaults = module.params["defaults"]
        declared = [topics.declare(entry, defaults) for entry in module.params["topics"]]
        if module.params["keep_existing"]:
            exact = [entry["name"] for entry in module.params["topics"] if entry["partitions"]]
            change = topics.accept(kafka, declared, exact, module.warn, check=module.check_mode)
            for warning in topic_risks.warnings(kafka, declared):
                module.warn(warning)
            return change.as_result()
        return topics.ensure(kafka, declared, check=module.check_mode).as_result()

    run(module, work)


if __name__ == "__main__":
    main()
