"""Wait for news of a detached run."""

DOCUMENTATION = r"""
module: run_progress
short_description: Wait for news of a detached run
description:
  - Returns when the cluster's run has got further or the job has ended, and within a minute.
  - It is private to Messina's roles, and may change in any release.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared
  - messina.stack.shared.config
options:
  results_file:
    description: As the task with C(async) returned it.
    type: path
    required: true
  known:
    description: The progress that the last call returned.
    type: str
    default: ""
"""

EXAMPLES = r"""
- name: Wait for news
  messina.stack.run_progress:
    results_file: "{{ job.results_file }}"
"""

RETURN = r"""
progress:
  description: What the run is doing.
  returned: success
  type: str
ended:
  description: Whether the job has ended, in any way.
  returned: success
  type: bool
"""

from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from messina.backup.cluster.following import await_news
from messina.backup.repository.repository import Repository
from messina.config.settings import load
from messina.provision.module import has_ended, run


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "results_file": {"type": "path", "required": True},
            "known": {"type": "str", "default": ""},
            "config": {"type": "path", "default": "/etc/messina/messina.yml"},
        },
        supports_check_mode=True,
    )

    def work() -> dict[str, Any]:
        job = Path(module.params["results_file"])
        repository = Repository.open(load(Path(module.params["config"])))
        progress = await_news(repository, module.params["known"], lambda: has_ended(job))
        return {"changed": False, "progress": progress, "ended": has_ended(job)}

    run(module, work)


if __name__ == "__main__":
    main()
