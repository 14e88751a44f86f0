"""Keep Kafka Connect connectors configured and running."""

DOCUMENTATION = r"""
module: kafka_connector
short_description: Keep Kafka Connect connectors configured and running
description:
  - Connect validates each new configuration before any is stored, in check mode too.
  - Restarts failed tasks, resumes a paused connector, and waits until all are running.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared
options:
  connect:
    description: How to reach Connect's REST API, as in the configuration file.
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
  connectors:
    description: The connectors. Others are left alone.
    type: list
    elements: dict
    required: true
    suboptions:
      name:
        description: Its name.
        type: str
        required: true
      config:
        description:
          - The whole configuration. A setting that is not listed is removed.
          - Refer to passwords as C(${dir:DIRECTORY:FILE}); Ansible logs and Connect stores this.
        type: dict
      state:
        description: Whether it should exist. Connect keeps a removed connector's offsets.
        type: str
        choices: [present, absent]
        default: present
  remove_others:
    description: Remove each connector whose name begins with this, unless it is listed.
    type: str
  timeout:
    description: Seconds to wait for Connect to answer, and for each connector to run.
    type: int
    default: 120
"""

EXAMPLES = r"""
- name: Copy a topic into PostgreSQL
  messina.stack.kafka_connector:
    connect:
      url: https://connect1:8083
      ca: /etc/messina/tls/ca.pem
      user: messina
      password: "{{ messina_connect_password }}"
    connectors:
      - name: orders
        config:
          connector.class: io.debezium.connector.jdbc.JdbcSinkConnector
          topics: orders
          connection.url: jdbc:postgresql://postgres1/messina
          connection.username: messina_sink
          connection.password: ${dir:/etc/kafka-connect/secrets:postgres_sink_password}
"""

RETURN = r"""
diff:
  description: Each connector that differs, by name, under C(before) and C(after).
  returned: changed
  type: dict
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from messina.config.services import HttpSettings
from messina.provision.kafka import connectors, options
from messina.provision.module import Unlogged, run


class _Module(Unlogged, AnsibleModule):  # type: ignore[misc]
    pass


def main() -> None:
    connector = {
        "name": {"type": "str", "required": True},
        "config": {"type": "dict"},
        "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    }
    module = _Module(
        argument_spec={
            "connect": options.HTTP,
            "connectors": {
                "type": "list",
                "elements": "dict",
                "required": True,
                "options": connector,
            },
            "remove_others": {"type": "str"},
            "timeout": {"type": "int", "default": 120},
        },
        supports_check_mode=True,
    )

    def work() -> dict[str, Any]:
        connect = options.section(HttpSettings, module.params, "connect")
        wanted = [connectors.declare(entry) for entry in module.params["connectors"]]
        module.no_log_values.update(secret for found in wanted for secret in found.secrets.values())
        change = connectors.ensure(
            connect,
            wanted,
            check=module.check_mode,
            timeout=module.params["timeout"],
            remove_others=module.params["remove_others"],
        )
        return change.as_result()

    run(module, work)


if __name__ == "__main__":
    main()
