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
  only:
    description: Check only the groups, or only the names that begin with C(recovery_).
    type: str
    choices: [groups, recovery_variables]
  hosts:
    description: The hosts that are about to be changed. Each has, by variable, the keys of its
      C(messina_kafka_client) and its C(messina_outside_) variables.
    type: dict
    default: {}
  groups:
    description: The hosts of each of Messina's groups.
    type: dict
    required: true
  managed_nodes:
    description: The nodes and drill hosts that have C(scylla_managed).
    type: list
    elements: str
    default: []
  plugins:
    description: How many C(kafka_connect_plugins) each Connect worker has.
    type: dict
    default: {}
  settings:
    description: Any sections of the configuration file. Leave passwords out, since this is logged.
    type: dict
    default: {}
  readers:
    description: As in C(messina_readers). Replace each password, since this is logged.
    type: list
    elements: dict
    default: []
  topic_defaults:
    description: What a topic gets unless it says otherwise.
    type: dict
    default: {}
  topics:
    description: Other topics that are declared. None may have the name of one of the pipeline's.
    type: list
    elements: dict
    default: []
  connectors:
    description: The names of other connectors that are declared, likewise.
    type: list
    elements: str
    default: []
  consumers:
    description: The entries of C(messina_consumers), without their passwords.
    type: list
    elements: dict
    default: []
  replication_factors:
    description: Each that Kafka's or Connect's settings have, by where it is set.
    type: dict
    default: {}
  variables:
    description: The names of each host's variables.
    type: dict
    default: {}
  roles:
    description: The directory of the roles, whose argument specs list the variables that exist.
    type: path
    required: true
  others:
    description: Patterns for the variables that belong to something else.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Check the groups
  messina.stack.inventory_check:
    only: groups
    hosts: {worker1: {messina_outside_kafka: [servers]}}
    groups: "{{ _messina_groups }}"
    roles: "{{ role_path | dirname }}"
  delegate_to: localhost
"""

RETURN = r"""

"""

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from messina.provision import inventory
from messina.provision.module import run


def main() -> None:
    names = {"type": "list", "elements": "str", "default": []}
    mapping = {"type": "dict", "default": {}}
    module = AnsibleModule(
        argument_spec={
            "only": {"type": "str", "choices": ["groups", "recovery_variables"]},
            "groups": {"type": "dict", "required": True},
            "roles": {"type": "path", "required": True},
            "readers": {"type": "list", "elements": "dict", "default": []},
            "topics": {"type": "list", "elements": "dict", "default": []},
            "consumers": {"type": "list", "elements": "dict", "default": []},
            **dict.fromkeys(("managed_nodes", "connectors", "others"), names),
            **dict.fromkeys(("hosts", "plugins", "settings", "topic_defaults"), mapping),
            **dict.fromkeys(("replication_factors", "variables"), mapping),
        },
        supports_check_mode=True,
    )

    def check() -> dict[str, bool]:
        given = dict(module.params)
        only, variables, others = (given.pop(key) for key in ("only", "variables", "others"))
        specs = Path(given.pop("roles"))
        found = inventory.Inventory(**given)
        if only == "groups":
            inventory.require_groups(found)
            return {"changed": False}
        documented = inventory.documented_variables(specs)
        if only == "recovery_variables":
            roles = {"recovery": found.groups["scylla"]}
            inventory.refuse_unknown_variables(variables, roles, documented, others)
        else:
            inventory.refuse_unknown_variables(variables, found.role_hosts(), documented, others)
            inventory.check(found)
        return {"changed": False}

    run(module, check)


if __name__ == "__main__":
    main()
