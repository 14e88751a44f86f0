"""Check an inventory without asking any host."""

DOCUMENTATION = r"""
module: inventory_check
short_description: Check an inventory without asking any host
description:
  - Fails, naming the mistake, unless Messina would accept the inventory. It changes nothing.
  - The playbook C(messina.stack.validate) fills in its options.
  - It is private to the roles, and may change in any release.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared.without_diff
options:
  settings:
    description: Any sections of the configuration file. Leave passwords out, since this is logged.
    type: dict
    default: {}
  topics:
    description: The names of other topics that are declared. None may be one of the pipeline's.
    type: list
    elements: str
    default: []
  connectors:
    description: The names of other connectors that are declared, likewise.
    type: list
    elements: str
    default: []
  variables:
    description: The names of each host's variables.
    type: dict
    default: {}
  roles:
    description: By role, the hosts on which a variable that begins with its name must be known.
    type: dict
    default: {}
  documented:
    description: The variables in the roles' argument specs.
    type: list
    elements: str
    default: []
  others:
    description: Patterns for the variables that belong to something else.
    type: list
    elements: str
    default: []
  replication_factors:
    description: Each that Kafka is to use, by where it is set. O(roles) names the brokers.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Check the table list
  messina.stack.inventory_check:
    settings:
      tables: "{{ messina_tables }}"
  delegate_to: localhost
"""

RETURN = r"""

"""

from ansible.module_utils.basic import AnsibleModule

from messina.clients.kafka import names as kafka_names
from messina.config.settings import Settings, parse
from messina.provision.inventory import refuse_too_few_brokers, refuse_unknown_variables
from messina.provision.module import run
from messina.provision.tables.stream_plan import refuse_clashes


def main() -> None:
    names = {"type": "list", "elements": "str", "default": []}
    mapping = {"type": "dict", "default": {}}
    module = AnsibleModule(
        argument_spec={
            **dict.fromkeys(("topics", "connectors", "documented", "others"), names),
            **dict.fromkeys(("settings", "variables", "roles", "replication_factors"), mapping),
        },
        supports_check_mode=True,
    )

    def check() -> dict[str, bool]:
        given = module.params
        roles = given["roles"]
        refuse_unknown_variables(given["variables"], roles, given["documented"], given["others"])
        settings = parse(Settings, given["settings"], "The inventory")
        tables = [table.name for table in settings.tables]
        refuse_clashes(kafka_names.of(settings.kafka), tables, given["topics"], given["connectors"])
        refuse_too_few_brokers(given["replication_factors"], roles.get("kafka", []))
        return {"changed": False}

    run(module, check)


if __name__ == "__main__":
    main()
