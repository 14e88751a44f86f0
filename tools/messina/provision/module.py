"""What every module in `library/` shares, so that each stays a few lines long."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from messina.core.errors import MessinaError


class Unlogged:
    """Mix into an `AnsibleModule` whose options may hold passwords or keys under any name.

    Ansible writes a module's options to the host's journal. Marking an option `no_log` would also
    blank each of its values, such as "1", wherever that stands in the result. Nor does
    that hide a suboption with a line end, such as ScyllaDB's `client_key`.
    """

    def log(self, *_: object, **__: object) -> None:
        pass


def run(module: Any, work: Callable[[], Mapping[str, Any]]) -> None:
    """End an `AnsibleModule` with what `work` returns, or with the cause of its failure."""
    try:
        result = work()
    except MessinaError as error:
        module.fail_json(msg=str(error))
    else:
        module.exit_json(**result)


def has_ended(results_file: Path) -> bool:
    """Of a task with `async`, whose result replaces the note that it has started."""
    try:
        return "started" not in json.loads(results_file.read_text())
    except (OSError, ValueError):  # it has not been written yet
        return False
