"""Whatever happened to a table, a restore to an instant gives what a SELECT gave then.

MESSINA_MODEL_SEED and MESSINA_MODEL_RESTORES choose another run.
"""

import os
import time
from collections import Counter
from dataclasses import dataclass

import pytest
from tests.support.archive import back_up_under_the_archive, instant
from tests.support.shifting_table import ShiftingTable, State, look_at

pytestmark = pytest.mark.lane("backups")

RESTORES = int(os.environ.get("MESSINA_MODEL_RESTORES", "3"))
MODEL = ShiftingTable("shifting", f"restore/{os.environ.get('MESSINA_MODEL_SEED', '1')}")
TABLES, TYPES = {MODEL.name: MODEL.definition}, MODEL.user_types
CHANGES = (
    *("add_column", "drop_column", "add_column_again", "add_field", "change_options"),
    *("switch_index", "switch_view", "truncate", "back_up"),
)
# A view that is dropped leaves no time of that to read, so it is dated by when it was missed.
_NOTICED_SECONDS = 1.5


@dataclass
class Moment:
    at: str
    after: str
    seen: dict
    state: State


def fields_in(seen):
    return seen["fields"][0][0]


class Run:
    def __init__(self, lab, keyspace, source):
        self.lab, self.keyspace, self.source = lab, keyspace, source
        self.name, self.moments = keyspace.qualified(MODEL.name), []

    def change(self, what):
        if what == "drop_column":  # the log loses the column too, with what is still unread
            self.keyspace.wait(MODEL.name)
        if what == "back_up":
            back_up_under_the_archive(self.lab, self.name)
        else:
            getattr(MODEL, what)(self.source)
        self.write(what)

    def write(self, after):
        time.sleep(_NOTICED_SECONDS)
        MODEL.write(self.source)
        seen = look_at(self.source, MODEL.name)
        self.moments.append(Moment(instant(), after, seen, MODEL.saved_state()))

    def restore(self, moment, *options):
        status, result = self.keyspace.run("restore", MODEL.name, f"--until={moment.at}", *options)
        assert status == 0, (result, moment.after, [m.after for m in self.moments])
        return result

    def beside(self, moment):
        then, now = (fields_in(seen) for seen in (moment.seen, look_at(self.source, MODEL.name)))
        if len(then) > len(now):  # a restore took the type back, and a copy must not alter it
            asked = f"--until={moment.at}", f"--into={self.name}_copy"
            status, result = self.keyspace.run("restore", MODEL.name, *asked)
            assert (status, "The type" in result["error"]) == (2, True), result
            return "refused"
        result = self.restore(moment, f"--into={self.name}_copy")
        found = look_at(self.source, f"{MODEL.name}_copy")
        self.source.execute(f"DROP TABLE {self.name}_copy")
        for part in ("columns", "options", "rows"):
            assert found[part] == moment.seen[part], (part, moment.after, result)
        # The copy shares the live table's type, which cannot lose a field.
        differences = [text for text in result["warnings"] if text.startswith("Not exact")]
        assert ["stays as it is" in text for text in differences] == [True] * (then != now), result
        assert result["fresh_backup"] is None
        return None

    def in_place(self, moment):
        result = self.restore(moment, "--confirm=lab")
        assert result["exact"], result
        assert look_at(self.source, MODEL.name) == moment.seen, (moment.after, result)
        MODEL.state = moment.state
        MODEL.state = MODEL.saved_state()
        self.write("a restore")

    def after_a_drop(self, moment):
        self.keyspace.wait(MODEL.name)
        MODEL.drop(self.source)
        self.in_place(moment)


@pytest.mark.timeout(600 + 200 * RESTORES)
def test_a_restore_equals_a_select_at_its_instant(lab, keyspace, source):
    run, rng, done = Run(lab, keyspace, source), MODEL.rng, Counter()
    MODEL.write(source)
    run.change("back_up")
    changes = []
    for number in range(RESTORES):
        # Every kind comes before the first restore, and a few before each of the others.
        for _ in range(rng.randint(1, 4) if number else len(CHANGES)):
            changes = changes or rng.sample(CHANGES, len(CHANGES))
            run.change(what := changes.pop())
            done[what] += 1
        way = ("in_place", "beside", "after_a_drop")[number % 3]
        done[getattr(run, way)(rng.choice(run.moments)) or way] += 1
    print(dict(done), f"{len(run.moments)} instants")
    keyspace.wait(MODEL.name)
    status, report = keyspace.reconcile(MODEL.name)
    assert (status, report["rows_checked"] > 0) == (0, True), report
