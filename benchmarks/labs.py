"""The labs that benchmarks run in. One is up at a time, since an idle one takes CPU too."""

import os
from typing import Literal

from messina_lab import lifecycle, state
from messina_lab.demo.commands import Commands, Console
from messina_lab.state import Choices, Lab

NODE = "scylla1"

_Kind = Literal["whole", "node"]
_NAME = "bench"
_PLAYBOOK_ARGUMENTS = {"whole": (), "node": ("--limit", NODE)}


class Labs:
    def __init__(self) -> None:
        self._up: tuple[_Kind, Lab] | None = None

    def __enter__(self) -> "Labs":
        return self

    def __exit__(self, *_: object) -> None:
        if self._up:
            lifecycle.down(_NAME)

    def whole(self) -> Lab:
        return self._of("whole")

    def node(self) -> Lab:
        """A backup takes the whole cluster, so this one holds nothing else."""
        return self._of("node")

    def _of(self, kind: _Kind) -> Lab:
        """With MESSINA_OWN_LAB, that lab as it is, for tuning. Its list of tables is replaced."""
        if name := os.environ.get("MESSINA_OWN_LAB"):
            return state.load(name)
        if not (self._up and self._up[0] == kind):
            lifecycle.down(_NAME)
            self._up = kind, lifecycle.up(_NAME, Choices())
            # The peers neither encrypt nor decrypt. Ansible reads this file after the Vault's.
            unencrypted = 'messina_backup_encryption_key: ""\n'
            (self._up[1].inventory / "group_vars/all/without_key.yml").write_text(unencrypted)
            converge(self._up[1], *_PLAYBOOK_ARGUMENTS[kind])
        return self._up[1]


def converge(lab: Lab, *arguments: str) -> None:
    Commands(lab, Console()).output("ansible-playbook", "messina.stack.site", *arguments)
