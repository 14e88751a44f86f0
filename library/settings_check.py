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


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "settings": {"type": "dict", "required": True},
            "origin": {"type": "str", "default": "The inventory"},
        },
        supports_check_mode=True,
    )

    def check() -> dict[str, bool]:
        parse(Settings, module.params["settings"], module.params["origin"])
        return {"changed": False}

    run(module, check)


if __name__ == "__main__":
    main()
