"""Sign a service's key, on the controller."""

DOCUMENTATION = r"""
module: tls_signing
short_description: Sign a service's key, on the controller
description:
  - It is private to the roles, and may change in any release.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared.without_diff
options:
  authority: {description: Certificates of which the first signs., type: str, required: true}
  key: {description: That one's key., type: str, required: true}
  request: {description: What M(messina.stack.tls_identity) returned., type: dict, required: true}
  subject: {description: The common name., type: str, required: true}
  peer: {description: Whether the holder may also log in with it., type: bool, default: false}
  days: {description: How long it lasts., type: int, required: true}
"""

EXAMPLES = r"""
- name: Sign the registry's key
  messina.stack.tls_signing:
    authority: "{{ messina_ca_certificate }}"
    key: "{{ messina_ca_key }}"
    request: "{{ identity.request }}"
    subject: registry
    days: 730
  delegate_to: localhost
"""

RETURN = r"""
certificate:
  description: The chain, as PEM.
  returned: success
  type: str
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from messina.provision.module import run
from messina.provision.tls import authority


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "authority": {"type": "str", "required": True},
            "key": {"type": "str", "required": True, "no_log": True},
            "request": {"type": "dict", "required": True},
            "subject": {"type": "str", "required": True},
            "peer": {"type": "bool", "default": False},
            "days": {"type": "int", "required": True},
        },
        supports_check_mode=True,
    )

    def work() -> dict[str, Any]:
        given = module.params
        chain = authority.sign(
            given["authority"],
            given["key"],
            given["request"]["public_key"],
            subject=given["subject"],
            names=given["request"]["names"],
            is_peer=given["peer"],
            days=given["days"],
        )
        return {"changed": False, "certificate": chain}

    run(module, work)


if __name__ == "__main__":
    main()
