"""Write the authorities that a host trusts."""

DOCUMENTATION = r"""
module: tls_trust
short_description: Write the authorities that a host trusts
description:
  - It is private to the roles, and may change in any release.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared
options:
  directory:
    description: Where each goes, as C(NAME.pem) and C(NAME.p12).
    type: path
    required: true
  authorities:
    description: Certificates as PEM, by name. V(ca) is the one that signs the hosts' own.
    type: dict
    required: true
  gated:
    description: Whether to refuse a V(ca) that the hosts could not take up one at a time.
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Trust the inventory's authority
  messina.stack.tls_trust:
    directory: /etc/messina/tls
    authorities: {ca: "{{ messina_ca_certificate }}"}
"""

RETURN = r"""

"""

from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from messina.provision.module import run
from messina.provision.tls import trust


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "directory": {"type": "path", "required": True},
            "authorities": {"type": "dict", "required": True},
            "gated": {"type": "bool", "default": True},
        },
        supports_check_mode=True,
    )

    def work() -> dict[str, Any]:
        given = module.params
        directory, wanted = Path(given["directory"]), given["authorities"]
        change = trust.ensure(directory, wanted, gated=given["gated"], check=module.check_mode)
        return change.as_result()

    run(module, work)


if __name__ == "__main__":
    main()
