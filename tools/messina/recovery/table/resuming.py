"""Going on with an interrupted load. Starting again would pin its files in another snapshot."""

from dataclasses import replace

from messina.backup.cluster.leader import Leader
from messina.backup.repository.catalog import Catalog, TableRef
from messina.backup.repository.documents import new_unique_id
from messina.backup.repository.restores import Loading
from messina.clients.scylla.cql import Cql
from messina.clients.scylla.survey import ask_nodes
from messina.recovery.table.orders import CountWrites, WriteCounts
from messina.recovery.table.plan import Plan

_SURVEY_SECONDS = 10


def of_new(live: Catalog, table: TableRef) -> Loading:
    writes = dict.fromkeys(live.nodes, 0)
    return Loading(id=new_unique_id(), table=table, truncations=(), writes=writes)


def observe(leader: Leader, cql: Cql, live: Catalog, table: TableRef) -> Loading:
    """A node that cannot count the table's writes has no count."""
    nodes = ask_nodes(cql, _SURVEY_SECONDS).values()
    truncations = {at for node in nodes if (at := node.truncated_at.get(table.id))}
    answers = leader.ask(dict.fromkeys(live.nodes, CountWrites(tables=(table,)))).results
    writes = {
        host: WriteCounts.model_validate(answer).by_table[str(table.name)]
        for host, answer in answers.items()
    }
    return Loading(id=new_unique_id(), table=table, truncations=tuple(truncations), writes=writes)


def confirmed(leader: Leader, cql: Cql, plan: Plan) -> Plan:
    """The plan starts again if the table has been emptied or written to since."""
    if (then := plan.resumes) is None:
        return plan
    found = observe(leader, cql, plan.live, then.table)
    # A node that has restarted counts from 0.
    is_quiet = all(found.writes.get(host) in (0, count) for host, count in then.writes.items())
    if {*found.truncations} == {*then.truncations} and (is_quiet or plan.request.ignore_writers):
        return plan
    leader.tell(
        f"{plan.request.target} has changed since its load, which therefore starts again. If the"
        " table was only written to, --ignore-writers would have continued, and kept those writes"
    )
    return replace(plan, resumes=None)
