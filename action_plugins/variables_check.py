"""Holds each host's variables to the argument specs of the `roles`, which is a pattern.

Ansible's own check would print the whole spec for each host. As an action, this also sees the
variables before Ansible has expanded them. It is private to the roles. Run it once, and first.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleUndefinedVariable
from ansible.plugins.action import ActionBase

from messina.core.errors import MessinaError
from messina.provision import variables

_ROLES = Path(__file__).parents[2] / "roles"


class ActionModule(ActionBase):  # type: ignore[misc]
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: Any = None) -> dict[str, Any]:
        options = variables.options_of(_ROLES, self._task.args.get("roles", "*"))
        try:
            for host in task_vars["ansible_play_batch"]:
                own = task_vars["hostvars"].raw_get(host)
                variables.refuse_oversize(own, options)
                variables.check(host, dict(self._expand(own, task_vars, options)), options)
        except MessinaError as error:
            return {"failed": True, "msg": str(error)}
        return {"changed": False}

    def _expand(
        self, own: Mapping[str, Any], task_vars: Mapping[str, Any], names: Mapping[str, Any]
    ) -> Iterator[tuple[str, Any]]:
        templar = self._templar.copy_with_new_env(available_variables={**task_vars, **own})
        for name in (name for name in names if name in own):
            # One that needs a fact or another role's default is left to its role.
            with suppress(AnsibleUndefinedVariable):
                yield name, templar.template(own[name])
