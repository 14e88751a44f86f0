"""What every module in `library/` shares, so that each stays a few lines long."""

from collections.abc import Callable, Mapping
from typing import Any

from messina.errors import MessinaError


def run(module: Any, work: Callable[[], Mapping[str, Any]]) -> None:
    """End an `AnsibleModule` with what `work` returns, or with the cause of its failure."""
    try:
        result = work()
    except MessinaError as error:
        module.fail_json(msg=str(error))
    else:
        module.exit_json(**result)
