"""Backups, prunes and reconciliations that run into the faults, and are sometimes killed."""

import json
import math
import subprocess
import threading
import time
from collections import Counter

import yaml

# Every backup but the two newest and the pinned ones goes.
_RETENTION = {"keep_all": "0s", "keep_daily": 0, "keep_weekly": 0, "keep_monthly": 0}
_SECONDS = 900
_FOUND_A_PROBLEM = 1


class Chores:
    def __init__(self, lab, table, scratch, random):
        self.outcomes = Counter()
        self.complaints = []
        """None may crash, or find the data wrong. A reconciliation may fail only in an outage."""
        self._calm_since, self._reconciling = time.monotonic(), threading.Lock()
        self._lab, self._table, self._random = lab, table, random
        settings = yaml.safe_load(lab.config.read_text())
        settings["backup"] |= _RETENTION | {"keep_at_least": 2}
        self.config = scratch / "messina.yml"
        self.config.write_text(yaml.safe_dump(settings))

    def back_up_or_prune(self):
        verb = self._random.choice(("create", "create", "prune"))
        kill_after = self._random.uniform(1, 4) if self._random.random() < 0.15 else None
        self._run(f"backup {verb}", kill_after=kill_after)

    def pin_the_newest_backup(self):
        listed = json.loads(self._lab.messina("backup", "list", "--json").stdout)["backups"]
        newest = next(backup["id"] for backup in listed if backup["status"] == "complete")
        self._lab.messina("backup", "pin", newest, "--reason", "a fault campaign")
        return newest

    def reconcile(self):
        with self._reconciling:
            began = time.monotonic()
            done = self._run("reconcile", self._table)
            if done and done.returncode and self._calm_since <= began:
                self.complaints.append(f"reconcile failed in a calm: {done.stdout}{done.stderr}")

    def note_outage(self):
        self._calm_since = math.inf

    def note_calm(self):
        self._calm_since = time.monotonic()

    def _run(self, name, *arguments, kill_after=None):
        words = (*name.split(), *arguments, "--config", self.config)
        try:
            done = self._lab.messina(*words, check=False, timeout=kill_after or _SECONDS)
        except subprocess.TimeoutExpired:
            self.outcomes[f"{name}: killed"] += 1
            if not kill_after:
                self.complaints.append(f"{name} hung")
            return None
        self.outcomes[f"{name}: exit {done.returncode}"] += 1
        output = done.stdout + done.stderr
        if done.returncode:
            print(
                f"         {name} exited {done.returncode}: {output.strip()[-300:]!r}", flush=True
            )
        if done.returncode == _FOUND_A_PROBLEM or "Traceback" in output:
            self.complaints.append(f"{name} exited {done.returncode}: {output[-3000:]}")
        return done
