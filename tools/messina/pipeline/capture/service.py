"""The capture service: a thread for each slice that this process owns."""

import zlib
from functools import partial
from threading import Event as Flag
from threading import Thread

from confluent_kafka import Consumer

from messina.clients.kafka import names
from messina.clients.kafka.client import client_config, kafka_errors, translate
from messina.clients.scylla.raw import SharedSource
from messina.config.live import LiveSettings
from messina.config.pipeline import TableSettings
from messina.config.services import KafkaSettings
from messina.config.settings import need
from messina.core.service import Job
from messina.model.checkpoint import Slice
from messina.pipeline.capture.relay import Relay
from messina.pipeline.capture.shared import Shared
from messina.pipeline.capture.slice_capture import SliceCapture
from messina.pipeline.jobs import table_job

_STOP_SECONDS = 10
_PAUSED_SECONDS = 0.5
_DOING = "join the capture group"


class _SliceAssignment:
    """Only a hint of who should work: it is each slice's transactional id that keeps order."""

    def __init__(self, settings: KafkaSettings) -> None:
        extra = {
            "group.id": names.of(settings).capture_group,
            "enable.auto.commit": False,
            "group.protocol": "classic",  # the newer one refuses the next three
            "partition.assignment.strategy": "cooperative-sticky",
            "session.timeout.ms": 10_000,
            "heartbeat.interval.ms": 2_000,
            "fetch.wait.max.ms": 5_000,
        }
        with kafka_errors(_DOING):
            self._consumer = Consumer(client_config(settings, extra))
            self._consumer.subscribe([names.of(settings).slices])

    def __enter__(self) -> "_SliceAssignment":
        return self

    def __exit__(self, *_: object) -> None:
        self._consumer.close()

    def owned(self, wait_seconds: float) -> set[int]:
        """The partitions of the slices' topic. Being fixed, a new table moves none."""
        with kafka_errors(_DOING):
            record = self._consumer.poll(wait_seconds)
            if record is not None and (error := record.error()):
                raise translate(error, _DOING)
            return {partition.partition for partition in self._consumer.assignment()}


def _partitions_of(table: TableSettings) -> dict[tuple[TableSettings, Slice], int]:
    """With its entry in the key, a slice is begun again when that changes."""
    return {
        (table, part): zlib.crc32(str(part).encode()) % names.SLICE_PARTITIONS
        for part in table.all_slices
    }


def serve(live: LiveSettings, stop: Flag) -> None:
    settings = live.current
    kafka = need(settings.kafka, "kafka")
    need(settings.registry, "registry")
    need(settings.postgres, "postgres")
    job = Job("capture")
    slices = live.for_each_table(_partitions_of)
    workers: dict[tuple[TableSettings, Slice], _Worker] = {}

    def follow_ownership() -> None:
        followed = None
        with _SliceAssignment(kafka) as ownership:
            try:
                while not stop.is_set():
                    assigned = ownership.owned(wait_seconds=0.2)
                    if (state := (assigned, slices())) == followed:
                        continue
                    followed, shared.settings = state, live.current
                    owned = {part for part, number in state[1].items() if number in assigned}
                    ending = {part: workers.pop(part) for part in workers.keys() - owned}
                    _stop([*ending.values()])
                    for part in ending.keys() & state[1].keys():
                        ending[part].hand_over()
                    for part in owned - workers.keys():
                        workers[part] = _Worker(shared, *part)
                        job.progressed()
            finally:
                _stop([workers.pop(part) for part in list(workers)])

    with SharedSource(need(settings.scylla, "scylla")) as source:
        shared = Shared(settings, source)
        reading = Job("reading pauses and truncations")
        follow_controls = partial(shared.follow_controls, reading.progressed, stop)
        Thread(target=reading.repeat, args=(follow_controls, stop), daemon=True).start()
        job.repeat(follow_ownership, stop)


class _Worker(Thread):
    def __init__(self, shared: Shared, table: TableSettings, part: Slice) -> None:
        super().__init__(name=str(part), daemon=True)
        self.stopping = Flag()
        self._shared, self._slice = shared, part
        self._is_relayed = table.capture == "connector"
        self._job = table_job("capture", shared.postgres, part.table)
        self.start()

    def run(self) -> None:
        self._job.repeat(self._capture_until_paused, self.stopping)

    def hand_over(self) -> None:
        """The slice's next owner may be at work already, and would not clear our last failure."""
        self._job.progressed()

    def _capture_until_paused(self) -> float:
        if self._is_paused():
            return _PAUSED_SECONDS
        with (Relay if self._is_relayed else SliceCapture)(self._shared, self._slice) as capture:
            while not (self.stopping.is_set() or self._is_paused()):
                rest = capture.step()
                self._job.progressed()
                self.stopping.wait(rest)
        return 0

    def _is_paused(self) -> bool:
        return self._shared.control_of(self._slice.table).paused


def _stop(workers: list[_Worker]) -> None:
    """A worker that outstays this is harmless: the slice's next owner fences it off."""
    for worker in workers:
        worker.stopping.set()
    for worker in workers:
        worker.join(_STOP_SECONDS / len(workers))
