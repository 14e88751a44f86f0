"""Prepare Messina's own code for a host."""

DOCUMENTATION = r"""
module: runtime_files
short_description: Prepare Messina's own code for a host
description:
  - Runs on the controller, for the role C(messina). It writes only to the controller's cache.
  - Builds a wheel of our package, and downloads the dependencies if the host lacks them.
  - It is private to the roles, and may change in any release.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared.without_diff
options:
  lock:
    description: The requirements file, with hashes.
    type: path
    required: true
  python:
    description: The host's Python version, such as V(3.11.2).
    type: str
    required: true
  machine:
    description: The host's processor, such as V(x86_64).
    type: str
    required: true
  glibc:
    description: The host's glibc version, such as V(2.36).
    type: str
    required: true
  installed:
    description: The ids of the parts that the host has.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Prepare the runtime
  messina.stack.runtime_files:
    lock: requirements.lock
    python: 3.11.2
    machine: x86_64
    glibc: "2.36"
  delegate_to: localhost
"""

RETURN = r"""
current:
  description: Whether the host has both parts already.
  returned: success
  type: bool
package_id:
  description: Names the content of the wheel.
  returned: success
  type: str
dependencies_id:
  description: Names the set of dependencies.
  returned: success
  type: str
files:
  description: The wheel, then the archive of dependencies if it is needed and this is not a check.
  returned: success
  type: list
"""

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from messina.provision.artifacts import runtime
from messina.provision.artifacts.runtime import Platform
from messina.provision.module import run


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "lock": {"type": "path", "required": True},
            "python": {"type": "str", "required": True},
            "machine": {"type": "str", "required": True},
            "glibc": {"type": "str", "required": True},
            "installed": {"type": "list", "elements": "str", "default": []},
        },
        supports_check_mode=True,
    )
    given = module.params
    platform = Platform(given["python"], given["machine"], given["glibc"])
    run(
        module,
        lambda: runtime.prepare(
            Path(given["lock"]), platform, given["installed"], download=not module.check_mode
        ),
    )


if __name__ == "__main__":
    main()
