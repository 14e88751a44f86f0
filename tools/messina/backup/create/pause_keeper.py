"""The process that runs the user's pause and resume commands.

It is apart from the backup, so that writes are resumed when the backup is killed, frozen or stuck.
It reads its orders as a JSON line, and resumes when its input closes or the limit passes. After
each command it prints a JSON line, which is null if all went well, and otherwise says what did not.
"""

import json
import os
import select
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

RESUME_TRIES, RESUME_SECONDS = 3, 20
_OUTPUT_KEPT = 500


class CommandError(Exception):
    """Says how the command failed, as the rest of a sentence about it."""


def run_command(command: str, seconds: float) -> str:
    """Return what it printed. Into files, as a pipe would wait for anything it left running."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(
            ["/bin/sh", "-c", command],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
            start_new_session=True,
        )
        try:
            status = process.wait(seconds)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            raise CommandError(f"did not end within {seconds:g} s") from None
        shown = errors if status else output
        shown.seek(0)
        text = shown.read()[-_OUTPUT_KEPT:].decode(errors="replace").strip()
    if status:
        raise CommandError(f"exited with {status}" + (f": {text}" if text else ""))
    return text


def _keep(pause: str, resume: str, limit: float) -> None:
    deadline, outcome = time.monotonic() + limit, None
    try:
        run_command(pause, limit)
        _say(None)
        if not select.select([sys.stdin], [], [], max(deadline - time.monotonic(), 0))[0]:
            outcome = f"The snapshots took longer than backup.pause_limit, {limit:g} s"
    except CommandError as error:
        _say(f"backup.pause_command {error}")
    finally:
        _say({"late": outcome, "unresumed": _resume(resume)})


def _resume(command: str) -> str | None:
    for _ in range(RESUME_TRIES):
        try:
            run_command(command, RESUME_SECONDS)
            return None
        except CommandError as error:
            problem = f"backup.resume_command {error}"
            time.sleep(0.5)
    return problem


def _say(answer: object) -> None:
    with suppress(BrokenPipeError):
        os.write(sys.stdout.fileno(), json.dumps(answer).encode() + b"\n")


if __name__ == "__main__":
    # Stopping a service signals all its processes. Ours then sees the backup's end, and resumes.
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    if orders := sys.stdin.readline():
        _keep(**json.loads(orders))
