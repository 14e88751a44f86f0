"""Reading the events once before any is applied, to learn what they need."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from messina.backup.repository.event_index import EventIndex
from messina.model.table import Column
from messina.recovery.replay.archive import Shape, read_events
from messina.recovery.replay.timeline import Stretch, later_than


@dataclass
class Survey:
    stretches: Sequence[Stretch]
    events: int = 0
    shapes: list[Shape] = field(default_factory=list)
    """Oldest first."""
    truncations: list[int] = field(default_factory=list)

    @property
    def columns(self) -> list[Column]:
        """Each in the form that it last had."""
        return list({c.name: c for shape in self.shapes for c in shape.key + shape.cells}.values())


def survey(index: EventIndex, stretches: Sequence[Stretch], backup_started: int) -> Survey:
    found = Survey(stretches)
    for shape, event in read_events(index, stretches):
        if event["operation"] != "TRUNCATE":
            found.events += 1
            if shape not in found.shapes:
                found.shapes.append(shape)
        elif (stamp := event["commit_timestamp"]) > backup_started:
            found.truncations.append(stamp)
        else:  # the backup lacks what came before it, and rightly
            return survey(index, later_than(stretches, stamp), backup_started)
    return found
