"""Wait until a service can spare one of its hosts."""

DOCUMENTATION = r"""
module: service_gate
short_description: Wait until a service can spare one of its hosts
description:
  - Waits until every host takes connections. With O(kafka), also until every replica is in sync.
  - Fails, naming what is still wrong, when the time is up. It changes nothing.
  - It is private to the roles, and may change in any release.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared.without_diff
  - messina.stack.shared.kafka
options:
  hosts:
    description: The addresses of all the service's hosts.
    type: list
    elements: str
    required: true
  port:
    description: The port that each serves on.
    type: int
    required: true
  kafka:
    required: false
  timeout:
    description: How many seconds to wait.
    type: int
    default: 900
"""

EXAMPLES = r"""
- name: Wait for both workers
  messina.stack.service_gate:
    hosts: [10.0.0.31, 10.0.0.32]
    port: 8083
"""

RETURN = r"""

"""

from ansible.module_utils.basic import AnsibleModule

from messina.config.services import KafkaSettings
from messina.provision import gates
from messina.provision.kafka import options
from messina.provision.module import run


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "hosts": {"type": "list", "elements": "str", "required": True},
            "port": {"type": "int", "required": True},
            "kafka": {**options.KAFKA, "required": False},
            "timeout": {"type": "int", "default": 900},
        },
        supports_check_mode=True,
    )

    def wait() -> dict[str, bool]:
        given = module.params
        kafka = options.section(KafkaSettings, given, "kafka") if given["kafka"] else None
        gates.await_service(given["hosts"], given["port"], kafka, given["timeout"])
        return {"changed": False}

    run(module, wait)


if __name__ == "__main__":
    main()
