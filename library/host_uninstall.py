"""Take Messina off a host."""

DOCUMENTATION = r"""
module: host_uninstall
short_description: Take Messina's services, jobs, settings and users off a host
description:
  - Leaves ScyllaDB, Kafka, the registry, Connect and PostgreSQL running, with all that they read.
  - Leaves the runtime, which it runs in.
  - Refuses while a restore is unfinished, or a command of Messina's is running on the host.
  - It is private to the roles, and may change in any release.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared.without_diff
  - messina.stack.shared.config
"""

EXAMPLES = r"""
- name: Uninstall Messina
  messina.stack.host_uninstall:
"""

RETURN = r"""
plan:
  description: What it removes, what it keeps, and what follows.
  returned: success
  type: str
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from messina.provision import uninstall
from messina.provision.kafka.options import CONFIG
from messina.provision.module import run
from messina.provision.tables.restoring import Restoring


def main() -> None:
    module = AnsibleModule(argument_spec={"config": CONFIG}, supports_check_mode=True)

    def work() -> dict[str, Any]:
        found = uninstall.find()
        uninstall.require_idle(found, Restoring.read(module.params["config"]))
        plan = found.plan
        if not module.check_mode:
            uninstall.remove(found)
        return {"changed": True, "plan": plan}

    run(module, work)


if __name__ == "__main__":
    main()
