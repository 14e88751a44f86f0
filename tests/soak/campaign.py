"""A seeded run of faults under a ledger's writes."""

import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from random import Random

from tests.soak import verdict
from tests.soak.chores import Chores
from tests.soak.faults import every_fault, movable_clock
from tests.soak.workload import COLUMNS, LONGEST_OUTAGE, Workload
from tests.support.archive import back_up_under_the_archive
from tests.support.background import repeating
from tests.support.replication import new_keyspace

from messina.config.settings import load
from messina.core.waiting import attempts
from messina.health.readings import host

WEIGHTS = {"kill": 6, "freeze": 6, "cut": 5, "skew": 3, "fill": 2, "reboot": 1, "crash": 1}
_FAULTS_BETWEEN_CALMS = 12
_REPLAYED_WRITES = 500
_USUAL_OUTAGE = 40
_WRITE_PAUSE, _CHORE_PAUSE, _RECONCILE_PAUSE = 0.02, 8, 25


class Campaign:
    def __init__(self, lab, table, workload, chores, random):
        self.faults = Counter()
        self.recoveries = []
        """The seconds from the end of a fault until the replica had caught up."""
        self.kept_backups = {}
        """Some that were taken among the faults, and the number of writes made by their end."""
        self._lab, self._table, self._workload, self._random = lab, table, workload, random
        self._chores = chores
        self._began = time.monotonic()

    def inflict(self, count, faults):
        since_calm = 0
        while left := count - self.faults.total():
            burst = self._choose(faults, left)
            self._hold(burst)
            since_calm += len(burst)
            if since_calm >= _FAULTS_BETWEEN_CALMS or len(burst) == left:
                kept = self._chores.pin_the_newest_backup()
                self._await_recovery()
                self.kept_backups.setdefault(kept, len(self._workload.record.writes))
                since_calm = 0

    def _choose(self, faults, most):
        """Each kind once, and then by their weights."""
        random, burst = self._random, []
        for _ in range(min(random.randint(1, 3), most)):
            free = [f for f in faults if f.place not in {chosen.place for chosen in burst}]
            kinds = sorted({fault.kind for fault in free})
            kinds = [kind for kind in kinds if not self.faults[kind]] or kinds
            [kind] = random.choices(kinds, [WEIGHTS[kind] for kind in kinds])
            burst.append(random.choice([fault for fault in free if fault.kind == kind]))
            self.faults[kind] += 1
        return burst

    def _hold(self, burst):
        """Some outlast the confidence window, and a few the services' timeouts."""
        random = self._random
        seconds = random.choices((1, 3, 7, 14, 35), (6, 7, 6, 2, 1))[0]
        self.say(f"{self.faults.total()}: {', '.join(map(str, burst))}, for {seconds} s")
        if random.random() < 0.25 or not self._workload.schema_changes:
            self._workload.owes_schema_change = True
        with ExitStack() as stack:
            for fault in burst:
                stack.enter_context(fault.holding())
                time.sleep(random.uniform(0, 1))
            time.sleep(seconds)
        time.sleep(random.uniform(0, 3))

    def _await_recovery(self):
        began, writes = time.monotonic(), self._workload.record.writes
        enough = len(writes) + 50
        if not any(len(writes) >= enough for _ in attempts(_USUAL_OUTAGE)):
            self._restart_a_node_that_cut_itself_off()
        assert any(len(writes) >= enough for _ in attempts(LONGEST_OUTAGE)), "Writes stand still"
        self._lab.messina("wait", self._table, "--timeout", f"{LONGEST_OUTAGE}s")
        self.recoveries.append(time.monotonic() - began)
        self.say(f"caught up in {self.recoveries[-1]:.0f} s, after {len(writes):,} writes")

    def _restart_a_node_that_cut_itself_off(self):
        """ScyllaDB does that on purpose when its disk fills. Messina must tell the operator."""
        node = host.fetch(load(self._lab.config).exporters, "scylla1")
        if node.units["scylla-server"] and "serves no clients" in (node.scylla_problem or ""):
            self.say(f"restarting scylla1: {node.scylla_problem}")
            # Without its commit log, the stand-in takes five minutes to stop cleanly.
            self._lab.exec("scylla1", "systemctl", "kill", "--signal=KILL", "scylla-server")

    def say(self, text):
        print(f"{time.monotonic() - self._began:6.0f} s {text}", flush=True)


def soak(lab, scratch, *, seed, faults, restores, choose=lambda fault: True, keep_evidence=False):
    """Return how the backups, prunes and reconciliations ended."""
    with _replicated_ledger(lab, keep_evidence) as (cql, table, first_backup):
        window = load(lab.config).capture.confidence_window
        workload = Workload(cql, table, window, Random(f"writes {seed}"))
        chores = Chores(lab, table, scratch, Random(f"chores {seed}"))
        campaign = Campaign(lab, table, workload, chores, Random(seed))
        with (
            repeating(workload.step, _WRITE_PAUSE),
            repeating(chores.back_up_or_prune, _CHORE_PAUSE),
            repeating(chores.reconcile, _RECONCILE_PAUSE),
        ):
            campaign.inflict(faults, list(filter(choose, every_fault(lab, workload))))
        record = workload.record
        campaign.say(
            f"{dict(campaign.faults)}, {workload.schema_changes} schema changes,"
            f" {len(record.writes):,} writes, {dict(chores.outcomes)}."
            f" The slowest recovery took {max(campaign.recoveries):.0f} s"
        )
        lab.messina("wait", table)
        verdict.assert_source_agrees(cql, table, record)
        verdict.assert_replica_agrees(lab, table, record)
        verdict.assert_history_agrees(lab, table, record)
        lab.messina("reconcile", table)
        verdict.assert_backups_are_whole(lab, chores.config)
        starts = _spread(campaign.kept_backups, restores, len(record.writes))
        starts = [(first_backup, len(record.writes)), *starts]
        verdict.assert_restores_agree(lab, cql, table, record, starts)
        assert chores.complaints == []
        for backup in {first_backup, *campaign.kept_backups}:
            lab.messina("backup", "unpin", backup)
        campaign.say(f"source, replica, history and {len(starts)} restores agree with the record")
    return chores.outcomes


def _spread(kept_backups, count, writes):
    """Backups from all over the campaign, each with a later write, among the faults that follow."""
    chosen = list(kept_backups.items())[:: -max(len(kept_backups) // max(count, 1), 1)][:count]
    return [(backup, min(made + _REPLAYED_WRITES, writes)) for backup, made in chosen]


@contextmanager
def _replicated_ledger(lab, keep_evidence):
    """Its first backup is pinned, so that every instant after it must be restorable."""
    with new_keyspace(lab, keep_on_failure=keep_evidence) as keyspace, lab.cql_cluster() as cluster:
        cql, table = cluster.connect(), keyspace.qualified("ledger")
        cql.execute(f"CREATE TABLE {table} {COLUMNS}")
        keyspace.replicate({"name": "ledger", "slices": 2})
        with movable_clock(lab):
            keyspace.wait("ledger")
            first = back_up_under_the_archive(lab, table)["id"]
            lab.messina("backup", "pin", first, "--reason", "a fault campaign")
            yield cql, table, first
