"""Create Kafka users and keep their passwords."""

DOCUMENTATION = r"""
module: kafka_user
short_description: Create Kafka users and keep their passwords
description:
  - Manages SCRAM-SHA-512 credentials. It compares a password by logging in with it.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared
  - messina.stack.shared.kafka
options:
  users:
    description: The users. Others are left alone.
    type: list
    elements: dict
    required: true
    suboptions:
      name:
        description: Its name.
        type: str
        required: true
      password:
        description: Its password.
        type: str
        required: true
  login_servers:
    description: The SASL_SSL listeners where the users log in, if O(kafka) names other ones.
    type: str
"""

EXAMPLES = r"""
- name: Create a user
  messina.stack.kafka_user:
    kafka:
      client:
        bootstrap.servers: kafka1:9092
        security.protocol: SASL_SSL
        ssl.ca.location: /etc/messina/tls/ca.pem
        sasl.mechanism: SCRAM-SHA-512
        sasl.username: admin
      password: "{{ messina_kafka_admin_password }}"
    users:
      - name: analytics
        password: "{{ analytics_password }}"
"""

RETURN = r"""
diff:
  description: Each user that differs, by name, under C(before) and C(after).
  returned: changed
  type: dict
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from messina.config.services import KafkaSettings
from messina.provision.kafka import options, users
from messina.provision.module import run


def main() -> None:
    user = {
        "name": {"type": "str", "required": True},
        "password": {"type": "str", "required": True, "no_log": True},
    }
    module = AnsibleModule(
        argument_spec={
            "kafka": options.KAFKA,
            "users": {"type": "list", "elements": "dict", "required": True, "options": user},
            "login_servers": {"type": "str"},
        },
        supports_check_mode=True,
    )

    def work() -> dict[str, Any]:
        kafka = options.section(KafkaSettings, module.params, "kafka")
        declared, servers = module.params["users"], module.params["login_servers"]
        return users.ensure(kafka, declared, check=module.check_mode, servers=servers).as_result()

    run(module, work)


if __name__ == "__main__":
    main()
