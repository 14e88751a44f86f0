"""One step in getting the pipeline going again."""

DOCUMENTATION = r"""
module: pipeline_recovery
short_description: Take one step in getting the pipeline going again
description:
  - It is private to the recovery role, and may change in any release.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared
  - messina.stack.shared.config
options:
  step:
    description: V(restart) needs capture, promote and Connect to be stopped.
    type: str
    required: true
    choices: [plan, restart, catch_up, await_archive]
  began:
    description: For V(catch_up), when the recovery began.
    type: str
  recovered:
    description: For V(catch_up), what to record as restored.
    type: str
    choices: [PostgreSQL, Kafka]
  timeout:
    description: Seconds to wait.
    type: int
    default: 3600
"""

EXAMPLES = r"""
- name: See where each table would restart
  messina.stack.pipeline_recovery:
    step: plan
"""

RETURN = r"""
summary:
  description: What came of it.
  returned: success
  type: list
  elements: str
"""

from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from messina.config.settings import load
from messina.health.evidence.in_postgres import note_recovery
from messina.model.time_text import parse_instant
from messina.provision.module import run
from messina.recovery import stream

_STEPS = ["plan", "restart", "catch_up", "await_archive"]


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "step": {"type": "str", "required": True, "choices": _STEPS},
            "began": {"type": "str"},
            "recovered": {"type": "str", "choices": ["PostgreSQL", "Kafka"]},
            "timeout": {"type": "int", "default": 3600},
            "config": {"type": "path", "default": "/etc/messina/messina.yml"},
        },
        required_if=[("step", "catch_up", ["began"])],
        supports_check_mode=True,
    )
    params = module.params

    def work() -> dict[str, Any]:
        settings = load(Path(params["config"]))
        if params["step"] == "plan" or module.check_mode:
            return {"summary": stream.describe_watermarks(settings)}
        if params["step"] == "restart":
            summary = stream.restart_lost_topics(settings)
            return {"changed": bool(summary), "summary": summary}
        if params["step"] == "await_archive":
            return {"summary": stream.await_archive(settings, params["timeout"])}
        began = parse_instant(params["began"])
        if params["recovered"]:
            note_recovery(settings, params["recovered"], began)
        return {"summary": stream.catch_up(settings, began, params["timeout"])}

    run(module, work)


if __name__ == "__main__":
    main()
