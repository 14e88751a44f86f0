"""Capture's CPU time for a backlog, beside that of only encoding and producing its events."""

from statistics import median

from benchmarks import backlog, bare_producer
from benchmarks.labs import Labs
from benchmarks.replicated_table import WAIT_SECONDS, Flow
from benchmarks.result import Result, at_least
from messina.clients.kafka import names
from messina.clients.kafka.checkpoints import CheckpointReader
from messina.clients.kafka.connect import Connect
from messina.config.settings import need
from messina.core.errors import DataError
from messina.core.waiting import attempts
from messina.model import clock


def run(labs: Labs, events: int) -> list[Result]:
    ours, peers = [], []
    with backlog.empty_ledger(labs.whole()) as flow:
        # A CPU-second does less while the other core is busy, so both sides run without the sink.
        with Connect(need(flow.settings.connect, "connect")) as connect:
            connect.pause(names.sink(flow.name))
        capture = flow.service("capture")
        for waiting in backlog.rounds(flow, events):
            before = capture.cpu_seconds()
            flow.set_paused(paused=False)
            _await_checkpoint(flow, clock.ago(flow.settings.capture.confidence_window))
            if not waiting.is_for_warming:
                ours.append(capture.cpu_seconds() - before)
                peers.append(bare_producer.cpu_seconds(flow, waiting))
        raw = {"seconds": median(ours), "peer_seconds": median(peers), "events": events}
        ratio = median(peers) / median(ours)
        return [at_least("capture", 0.5, ratio, **raw, peak_megabytes=capture.peak_megabytes())]


def _await_checkpoint(flow: Flow, moment: int) -> None:
    (part,) = flow.settings.table(flow.name).all_slices
    with CheckpointReader(need(flow.settings.kafka, "kafka")) as reader:
        for _ in attempts(WAIT_SECONDS, interval=0):
            if any(key == str(part) and at and at.time >= moment for key, at in reader.poll(0.2)):
                return
    raise DataError("Capture did not get through the backlog")
