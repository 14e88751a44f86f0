"""Register Avro schemas."""

DOCUMENTATION = r"""
module: registry_subject
short_description: Register Avro schemas
description:
  - Adds a schema to its subject unless some version there has it. It never removes a version.
  - An incompatible schema fails the task before any is registered, in check mode too.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared
options:
  registry:
    description: How to reach the registry's Confluent API, as in the configuration file.
    type: dict
    required: true
    suboptions:
      url:
        description: The base URL.
        type: str
        required: true
      tls:
        description: False lets the password go to a URL that begins with C(http://).
        type: bool
      user:
        description: The user for basic authentication.
        type: str
      password:
        description: That user's password.
        type: str
      ca:
        description: A file of certificates to trust in place of the system's.
        type: path
  kafka:
    description:
      - With C(client) and C(password), as in the configuration file.
      - Keeps a copy of each new schema in the topic C(messina-schemas), and first puts back any
        copied schema that the registry has lost.
    type: dict
  subjects:
    description: The subjects. Others are left alone.
    type: list
    elements: dict
    required: true
    suboptions:
      name:
        description: Its name.
        type: str
        required: true
      schema:
        description: The Avro schema, as JSON text or as a mapping.
        type: raw
        required: true
"""

EXAMPLES = r"""
- name: Register a schema
  messina.stack.registry_subject:
    registry:
      url: https://registry1:8443/apis/ccompat/v7
      ca: /etc/messina/tls/ca.pem
      user: messina
      password: "{{ messina_registry_password }}"
    subjects:
      - name: orders-value
        schema:
          type: record
          name: Order
          fields: [{name: id, type: long}]
"""

RETURN = r"""
diff:
  description: Each schema that differs, by subject, under C(before) and C(after).
  returned: changed
  type: dict
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from messina.config.services import HttpSettings, KafkaSettings
from messina.provision.kafka import options, subjects
from messina.provision.module import run


def main() -> None:
    subject = {
        "name": {"type": "str", "required": True},
        "schema": {"type": "raw", "required": True},
    }
    module = AnsibleModule(
        argument_spec={
            "registry": options.HTTP,
            "kafka": options.KAFKA | {"required": False},
            "subjects": {"type": "list", "elements": "dict", "required": True, "options": subject},
        },
        supports_check_mode=True,
    )

    def work() -> dict[str, Any]:
        registry = options.section(HttpSettings, module.params, "registry")
        kafka = module.params["kafka"] and options.section(KafkaSettings, module.params, "kafka")
        declared, check = module.params["subjects"], module.check_mode
        return subjects.ensure(registry, declared, check=check, kafka=kafka).as_result()

    run(module, work)


if __name__ == "__main__":
    main()
