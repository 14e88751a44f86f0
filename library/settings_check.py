"""Check settings against the configuration file's schema."""

DOCUMENTATION = r"""
module: settings_check
short_description: Check settings against the configuration file's schema
description:
  - Fails, naming each wrong key, unless Messina would accept the settings. It changes nothing.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared.without_diff
options:
  settings:
    description: Any sections of the configuration file. Leave passwords out, since this is logged.
    type: dict
    required: true
  topics:
    description: The names of other topics that are declared. None may be one of the pipeline's.
    type: list
    elements: str
    default: []
  connectors:
    description: The same for connectors.
    type: list
    elements: str
    default: []
  origin:
    description: What the error calls the settings.
    type: str
    default: The inventory
"""

EXAMPLES = r"""
- name: Check the table list
  messina.stack.settings_check:
    settings:
      tables: "{{ messina_tables }}"
  delegate_to: localhost
"""

RETURN = r"""

"""

from ansible.module_utils.basic import AnsibleModule

from messina.ansible_module import run
from messina.config.settings import Settings, parse
from messina.provision.stream_plan import refuse_clashes


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "settings": {"type": "dict", "required": True},
            "topics": {"type": "list", "elements": "str", "default": []},
            "connectors": {"type": "list", "elements": "str", "default": []},
            "origin": {"type": "str", "default": "The inventory"},
        },
        supports_check_mode=True,
    )

    def check() -> dict[str, bool]:
        params = module.params
        tables = parse(Settings, params["settings"], params["origin"]).tables
        refuse_clashes([table.name for table in tables], params["topics"], params["connectors"])
        return {"changed": False}

    run(module, check)


if __name__ == "__main__":
    main()
