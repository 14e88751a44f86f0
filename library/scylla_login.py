"""Let a role log in to ScyllaDB."""

DOCUMENTATION = r"""
module: scylla_login
short_description: Let a role log in to ScyllaDB
description:
  - Creates the role, or sets its password if a trial login fails.
  - Grants the permissions that it lacks, and revokes none.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared
  - messina.stack.shared.scylla
notes:
  - The login in O(scylla) must be a superuser.
options:
  name:
    description: The role's name.
    type: str
    required: true
  password:
    description: The role's password.
    type: str
    required: true
  permissions:
    description: What it may do in all keyspaces.
    type: list
    elements: str
    choices: [ALTER, AUTHORIZE, CREATE, DROP, MODIFY, SELECT]
    default: []
"""

EXAMPLES = r"""
- name: Let the reports read everything
  messina.stack.scylla_login:
    scylla:
      hosts: [10.0.0.11]
      user: admin
      password: "{{ messina_scylla_admin_password }}"
    name: reports
    password: "{{ reports_password }}"
    permissions: [SELECT]
"""

RETURN = r"""
diff:
  description: The state before and after.
  returned: changed
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from messina.provision.kafka.options import SCYLLA, scylla_settings
from messina.provision.module import Unlogged, run
from messina.provision.scylla import login


class _Module(Unlogged, AnsibleModule):  # type: ignore[misc]
    pass


def main() -> None:
    module = _Module(
        argument_spec={
            "scylla": SCYLLA,
            "name": {"type": "str", "required": True},
            "password": {"type": "str", "required": True, "no_log": True},
            "permissions": {
                "type": "list",
                "elements": "str",
                "choices": ["ALTER", "AUTHORIZE", "CREATE", "DROP", "MODIFY", "SELECT"],
                "default": [],
            },
        },
        supports_check_mode=True,
    )
    given = module.params
    run(
        module,
        lambda: login.ensure(
            scylla_settings(given),
            given["name"],
            given["password"],
            given["permissions"],
            check=module.check_mode,
        ).as_result(),
    )


if __name__ == "__main__":
    main()
