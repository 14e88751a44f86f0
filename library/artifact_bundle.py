"""Fetch a locked set of artefacts as one archive."""

DOCUMENTATION = r"""
module: artifact_bundle
short_description: Fetch a locked set of artefacts as one archive
description:
  - Runs on the controller, and checks each file against its SHA-256 in the lock.
  - It writes only to the controller's cache, so it reports no change. A check fetches nothing.
  - It is private to the roles, and may change in any release.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared.without_diff
options:
  lock:
    description: The lock file.
    type: path
    required: true
  machine:
    description: The processor of the host that will get the archive, such as V(x86_64).
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Fetch Kafka
  messina.stack.artifact_bundle:
    lock: kafka.lock
    machine: x86_64
  delegate_to: localhost
"""

RETURN = r"""
path:
  description: The archive.
  returned: unless in check mode
  type: str
"""

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from messina.provision.artifacts import bundles
from messina.provision.module import run


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "lock": {"type": "path", "required": True},
            "machine": {"type": "str", "required": True},
        },
        supports_check_mode=True,
    )
    lock, machine = Path(module.params["lock"]), module.params["machine"]
    run(module, lambda: {} if module.check_mode else {"path": str(bundles.build(lock, machine))})


if __name__ == "__main__":
    main()
