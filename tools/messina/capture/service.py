"""The capture service: a thread for each slice that this process owns."""

from threading import Event as Flag
from threading import Thread

from messina.capture.ownership import Ownership
from messina.capture.slice_capture import SliceCapture
from messina.config.settings import Settings, need
from messina.model.checkpoint import Slice
from messina.scylla.raw import SharedSource
from messina.stage.supervision import Supervisor

_STOP_SECONDS = 10


def serve(settings: Settings, stop: Flag) -> None:
    kafka = need(settings.kafka, "kafka")
    need(settings.registry, "registry")
    supervisor = Supervisor("capture", need(settings.postgres, "postgres"))
    slices = [Slice(t.name, index, t.slices) for t in settings.tables for index in range(t.slices)]
    workers: dict[Slice, _Worker] = {}

    def follow_ownership() -> None:
        with Ownership(kafka, slices) as ownership:
            try:
                while not stop.is_set():
                    owned = ownership.owned(wait_seconds=0.2)
                    _stop([workers.pop(part) for part in workers.keys() - owned])
                    for part in owned - workers.keys():
                        workers[part] = _Worker(settings, source, part)
                        supervisor.progressed()
            finally:
                _stop([workers.pop(part) for part in list(workers)])

    with SharedSource(need(settings.scylla, "scylla")) as source:
        supervisor.run(follow_ownership, stop)


class _Worker(Thread):
    def __init__(self, settings: Settings, source: SharedSource, part: Slice) -> None:
        super().__init__(name=str(part), daemon=True)
        self.stopping = Flag()
        self._settings, self._source, self._slice = settings, source, part
        self._supervisor = Supervisor("capture", need(settings.postgres, "postgres"), part.table)
        self.start()

    def run(self) -> None:
        self._supervisor.run(self._capture, self.stopping)

    def _capture(self) -> None:
        with SliceCapture(self._settings, self._source.session(), self._slice) as capture:
            while not self.stopping.is_set():
                pause = capture.capture_window(self.stopping)
                self._supervisor.progressed()
                self.stopping.wait(pause)


def _stop(workers: list[_Worker]) -> None:
    """A worker that outstays this is harmless: the slice's next owner fences it off."""
    for worker in workers:
        worker.stopping.set()
    for worker in workers:
        worker.join(_STOP_SECONDS / len(workers))
