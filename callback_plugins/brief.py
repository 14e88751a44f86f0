"""Ansible's usual output, less what would bury a playbook's result."""

from typing import Any

from ansible import constants
from ansible.plugins.callback.default import CallbackModule as Default

DOCUMENTATION = """
name: brief
type: stdout
short_description: Shows only changes, warnings, results and failures
description:
  - Leaves out the tasks that had nothing to do, and prints each message as plain lines.
  - With C(-v), it shows every task that ran or was skipped, and its result.
extends_documentation_fragment:
  - default_callback
  - result_format_callback
"""

# What Ansible adds to a result. Anything else, such as a program's output, may explain a failure.
_BOOKKEEPING = {
    *("changed", "failed", "exception", "warnings", "invocation", "ansible_facts", "assertion"),
    *("attempts", "ansible_job_id", "results_file", "started", "finished"),
}


class CallbackModule(Default):  # type: ignore[misc]
    CALLBACK_NAME = "messina.stack.brief"

    _unannounced_play = None

    def set_options(self, *arguments: Any, **options: Any) -> None:
        super().set_options(*arguments, **options)
        self._is_brief = not self._display.verbosity
        self.set_option("display_skipped_hosts", not self._is_brief)
        self.set_option("result_format", "yaml")

    def v2_playbook_on_play_start(self, play: Any) -> None:
        """A play that has no hosts is never announced."""
        self._unannounced_play = play

    def v2_playbook_on_no_hosts_matched(self) -> None:
        pass

    def v2_playbook_on_no_hosts_remaining(self) -> None:
        pass

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        if self._unannounced_play:
            super().v2_playbook_on_play_start(self._unannounced_play)
            self._unannounced_play = None
        super().v2_playbook_on_task_start(task, is_conditional)

    def v2_playbook_on_include(self, included_file: Any) -> None:
        if not self._is_brief:
            super().v2_playbook_on_include(included_file)

    def v2_runner_on_async_poll(self, result: Any) -> None:
        pass

    def v2_runner_on_async_ok(self, result: Any) -> None:
        pass

    def v2_runner_retry(self, result: Any) -> None:
        if not self._is_brief:
            super().v2_runner_retry(result)
        elif result.result["attempts"] == 1:
            self._display.display(f"waiting: [{result.host.name}]: {result.task.name}")

    def v2_runner_on_ok(self, result: Any) -> None:
        if not self._is_brief or result.result.get("changed"):
            super().v2_runner_on_ok(result)
            return
        self._handle_warnings(result.result)
        if result.task.action.endswith("debug") and not result.task.loop:
            self._say(result)

    def v2_runner_item_on_ok(self, result: Any) -> None:
        action = result.task.action
        if not self._is_brief or result.result.get("changed") or action.endswith("debug"):
            super().v2_runner_item_on_ok(result)
        elif action == "messina.stack.run_progress":
            self._display.display(self._get_item_label(result.result))
        else:
            self._handle_warnings(result.result)

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        found = result.result
        told = {key for key, value in found.items() if value and not key.startswith("_")}
        if not self._is_brief or ignore_errors or told - _BOOKKEEPING != {"msg"}:
            super().v2_runner_on_failed(result, ignore_errors)
            return
        self._handle_warnings(found)
        self._print_task_banner(result.task)
        text = "\n".join(_lines(found["msg"]))
        self._display.display(f"fatal: [{result.host.name}]: {text}", color=constants.COLOR_ERROR)

    def _say(self, result: Any) -> None:
        if not isinstance(message := result.result.get("msg"), str | list):
            super().v2_runner_on_ok(result)
            return
        lines = "".join(f"\n  {line}" for line in _lines(message))
        self._display.display(f"\n{result.host.name}:{lines}")


def _lines(message: object) -> list[str]:
    return [*map(str, message)] if isinstance(message, list) else str(message).splitlines()
