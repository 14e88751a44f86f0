"""A seeded run of faults under a ledger's writes."""

import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from random import Random

from cassandra import ConsistencyLevel
from cassandra.query import SimpleStatement
from tests.soak import verdict
from tests.soak.chores import Chores
from tests.soak.faults import change_generation, every_fault, movable_clock, nodes_of
from tests.soak.workload import COLUMNS, LONGEST_OUTAGE, Workload
from tests.support.archive import back_up_under_the_archive
from tests.support.background import repeating
from tests.support.replication import new_keyspace

from messina.config.settings import load
from messina.core.waiting import attempts
from messina.health.readings import host

WEIGHTS = {"kill": 6, "freeze": 6, "cut": 5, "skew": 3, "fill": 2, "reboot": 1, "crash": 1}
_FAULTS_BETWEEN_CALMS = 12
_USUAL_OUTAGE = 40
_WRITE_PAUSE, _CHORE_PAUSE, _RECONCILE_PAUSE = 0.02, 8, 25


class Campaign:
    def __init__(self, lab, table, workload, chores, random):
        self.faults = Counter()
        self.recoveries = []
        """The seconds from the end of a fault until the replica had caught up."""
        self.calms = []
        """For each, a backup from among the faults before it, and a mark in it."""
        self._lab, self._table, self._workload, self._random = lab, table, workload, random
        self._chores = chores
        self._began = time.monotonic()

    def inflict(self, count, faults):
        since_calm = 0
        while left := count - self.faults.total():
            burst = self._choose(faults, left)
            self._hold(burst)
            since_calm += len(burst)
            if since_calm >= min(_FAULTS_BETWEEN_CALMS, count // 2) or len(burst) == left:
                self._calm(is_last=len(burst) == left)
                since_calm = 0

    def _calm(self, *, is_last):
        """A TRUNCATE and a new generation need every node."""
        kept = self._chores.pin_the_newest_backup()
        self._await_recovery()
        self._chores.note_calm()
        self._chores.reconcile()
        self.calms.append((kept, self._workload.mark()))
        if not is_last and len(self.calms) % 3 == 1:
            self._workload.truncate()
            change_generation(self._lab)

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
        self._chores.note_outage()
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
        for name in nodes_of(self._lab):
            node = host.fetch(load(self._lab.config).exporters, name)
            if node.units["scylla-server"] and "serves no clients" in (node.scylla_problem or ""):
                self.say(f"restarting {name}: {node.scylla_problem}")
                # Without its commit log, the stand-in takes five minutes to stop cleanly.
                self._lab.exec(name, "systemctl", "kill", "--signal=KILL", "scylla-server")

    def say(self, text):
        print(f"{time.monotonic() - self._began:6.0f} s {text}", flush=True)


def soak(lab, scratch, *, seed, faults, restores, choose=lambda fault: True, keep_evidence=False):
    """Return how the backups, prunes and reconciliations ended."""
    with _replicated_ledger(lab, keep_evidence) as (cql, table, first_backup):
        earlier_generations = _generations(cql)
        workload = Workload(cql, table, lab.server, Random(f"writes {seed}"))
        chores = Chores(lab, table, scratch, Random(f"chores {seed}"))
        campaign = Campaign(lab, table, workload, chores, Random(seed))
        with (
            repeating(workload.step, _WRITE_PAUSE),
            repeating(chores.back_up_or_prune, _CHORE_PAUSE),
            repeating(chores.reconcile, _RECONCILE_PAUSE),
        ):
            campaign.inflict(faults, list(filter(choose, every_fault(lab))))
        record, generations = workload.record, _generations(cql) - earlier_generations
        campaign.say(
            f"{dict(campaign.faults)}, {workload.schema_changes} schema changes,"
            f" {len(record.truncations)} truncations, {generations} new generations,"
            f" {len(record.writes):,} writes, {dict(chores.outcomes)}."
            f" The slowest recovery took {max(campaign.recoveries):.0f} s"
        )
        assert record.truncations
        assert generations or not lab.server.is_standin
        lab.messina("wait", table, "--audited")
        verdict.assert_source_agrees(cql, table, record)
        verdict.assert_replica_agrees(lab, table, record)
        verdict.assert_topic_agrees(lab, table, record)
        corrected = verdict.assert_history_agrees(lab, table, record)
        lab.messina("reconcile", table)
        verdict.assert_backups_are_whole(lab, chores.config)
        # One through every truncation, and some from all over the campaign.
        calms = campaign.calms
        starts = [
            (first_backup, calms[-1][1]),
            *calms[:: max(len(calms) // restores, 1)][:restores],
        ]
        verdict.assert_restores_agree(lab, cql, table, record, starts)
        assert chores.complaints == []
        for backup in {first_backup, *(kept for kept, _ in calms)}:
            lab.messina("backup", "unpin", backup)
        campaign.say(
            f"source, replica, topic, history and {len(starts)} restores agree with the record."
            f" History has corrections for {corrected} keys"
        )
    return chores.outcomes


def _generations(cql):
    listed = "system_distributed.cdc_generation_timestamps WHERE key = 'timestamps'"
    return cql.execute(
        SimpleStatement(f"SELECT count(*) FROM {listed}", consistency_level=ConsistencyLevel.ONE)
    ).one()[0]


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
