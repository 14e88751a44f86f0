"""Change the password of the role that Messina logs in as."""

DOCUMENTATION = r"""
module: scylla_password
short_description: Change the password of the role that Messina logs in as
description:
  - If the login in O(scylla) fails, it tries each earlier password, and then sets the new one.
  - It is private to the roles, and may change in any release.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared
  - messina.stack.shared.scylla
options:
  previous:
    description: The earlier passwords.
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
- name: Change the superuser's password
  messina.stack.scylla_password:
    scylla: {hosts: [10.0.0.11], user: admin, password: "{{ new_password }}"}
    previous: ["{{ old_password }}"]
"""

RETURN = r"""

"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from messina.provision.kafka.options import SCYLLA, scylla_settings
from messina.provision.module import Unlogged, run
from messina.provision.scylla.login import change_own_password


class _Module(Unlogged, AnsibleModule):  # type: ignore[misc]
    pass


def main() -> None:
    previous = {"type": "list", "elements": "str", "required": True, "no_log": True}
    module = _Module({"scylla": SCYLLA, "previous": previous}, supports_check_mode=True)

    def work() -> dict[str, Any]:
        admin, earlier = scylla_settings(module.params), module.params["previous"]
        return change_own_password(admin, earlier, check=module.check_mode).as_result()

    run(module, work)


if __name__ == "__main__":
    main()
