"""The failures that Messina expects, and the exit status of each."""

import shlex
from collections.abc import Callable
from enum import IntEnum


def playbook(name: str, *options: str) -> str:
    """The command that a hint gives for one of Messina's playbooks."""
    words = ["ansible-playbook", f"messina.stack.{name}", "-i", "INVENTORY", *options]
    return f"`{shlex.join(words)}`"


SITE = playbook("site")
SITE_TABLES = playbook("site", "--tags", "tables")
APPLY_TABLES = f"On the controller, run {SITE_TABLES}."
"""The hint for whatever a table lacks."""


class ExitStatus(IntEnum):
    OK = 0
    DATA_PROBLEM = 1
    COULD_NOT_RUN = 2
    INCONCLUSIVE = 3


class MessinaError(Exception):
    """A failure that is shown as its cause and the next step, without a traceback."""

    exit_status = ExitStatus.COULD_NOT_RUN

    def __init__(self, cause: str, hint: str = "") -> None:
        super().__init__(cause, hint)
        self.cause = cause
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.cause.rstrip('.')}. {self.hint}".strip()


class UnavailableError(MessinaError):
    """A service did not answer. The same call may work later."""

    was_retried = False


class DataError(MessinaError):
    """The command ran, and found something wrong with the data."""

    exit_status = ExitStatus.DATA_PROBLEM


class InconclusiveError(MessinaError):
    """The command ran out of time before it could tell."""

    exit_status = ExitStatus.INCONCLUSIVE


def every_one(*steps: Callable[[], object]) -> None:
    """Take each step though an earlier one failed, and then raise the first failure."""
    failures = []
    for step in steps:
        try:
            step()
        except MessinaError as error:
            failures.append(error)
    if failures:
        raise failures[0]
