"""Bring the two copies of the register of erasures in line."""

DOCUMENTATION = r"""
module: erasure_register
short_description: Give PostgreSQL and the repository the erasures that only the other has
description:
  - It is private to the pipeline role, and may change in any release.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared
  - messina.stack.shared.config
"""

EXAMPLES = r"""
- name: Erase again what a restore of PostgreSQL brought back
  messina.stack.erasure_register:
"""

RETURN = r"""
erasures:
  description: How many one of them lacked.
  returned: success
  type: int
"""

from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from messina.config.settings import load
from messina.provision.module import run
from messina.recovery.erasure import register


def main() -> None:
    module = AnsibleModule(
        argument_spec={"config": {"type": "path", "default": "/etc/messina/messina.yml"}}
    )

    def work() -> dict[str, Any]:
        with register.opened(load(Path(module.params["config"]))) as registers:
            count = registers.synchronise()
        return {"changed": count > 0, "erasures": count}

    run(module, work)


if __name__ == "__main__":
    main()
