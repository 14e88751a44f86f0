"""Keep a service's key and certificate."""

DOCUMENTATION = r"""
module: tls_identity
short_description: Keep a service's key and certificate
description:
  - Without O(certificate), it makes a new key if the present certificate will not do.
  - It is private to the roles, and may change in any release.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared
options:
  path: {description: The file with both. A PKCS12 copy goes beside it., type: path, required: true}
  group: {description: Who may read them., type: str, required: true}
  names:
    description: The host's address, then its other names.
    type: list
    elements: str
    required: true
  authority: {description: The certificate that must have signed it., type: str, required: true}
  renew: {description: Whether to replace one that would do., type: bool, default: false}
  peer: {description: Whether the service logs in to others with it., type: bool, default: false}
  by_ip: {description: Whether its clients check the IP address., type: bool, default: false}
  certificate: {description: The chain to install., type: str}
  key: {description: Its key. The default is the one made here., type: str}
"""

EXAMPLES = r"""
- name: See whether the broker needs a certificate
  messina.stack.tls_identity:
    path: /etc/messina/tls/kafka.pem
    group: kafka
    names: [10.0.0.21]
    authority: "{{ messina_ca_certificate }}"
"""

RETURN = r"""
request:
  description: The C(names) and C(public_key) for M(messina.stack.tls_signing).
  returned: when a new certificate is needed
  type: dict
"""

from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from messina.provision.module import run
from messina.provision.tls.identity import Identity, check_own


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "path": {"type": "path", "required": True},
            "group": {"type": "str", "required": True},
            "names": {"type": "list", "elements": "str", "required": True},
            "authority": {"type": "str", "required": True},
            "renew": {"type": "bool", "default": False},
            "peer": {"type": "bool", "default": False},
            "by_ip": {"type": "bool", "default": False},
            "certificate": {"type": "str"},
            "key": {"type": "str", "no_log": True},
        },
        supports_check_mode=True,
    )

    def work() -> dict[str, Any]:
        given, check = module.params, module.check_mode
        identity, names = Identity(Path(given["path"]), given["group"]), given["names"]
        if chain := given["certificate"]:
            check_own(chain, given["authority"], names[0], peer=given["peer"], by_ip=given["by_ip"])
            return identity.install(chain, given["key"], names[0], check=check).as_result()
        request = identity.request(names, given["authority"], renew=given["renew"], check=check)
        return {"changed": True, "request": request} if request else {"changed": False}

    run(module, work)


if __name__ == "__main__":
    main()
