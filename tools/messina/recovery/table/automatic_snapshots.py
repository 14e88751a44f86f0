"""ScyllaDB snapshots what it truncates or drops, and keeps that for ever. Ours must expire."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from messina.backup.cluster.leader import Leader
from messina.backup.create.orders import AdoptSnapshots, WatchSnapshots
from messina.model.names import TableName


@contextmanager
def adopted(
    leader: Leader, hosts: Collection[str], subject: TableName, views: Iterable[str] = ()
) -> Iterator[None]:
    """Those that the block causes become ours. If it is cut short, the rerun adopts them too."""
    tables = (subject.dotted, *(TableName(subject.keyspace, view).dotted for view in views))
    watch = WatchSnapshots(subject=subject.dotted, tables=tables)
    leader.ask(dict.fromkeys(hosts, watch)).from_all()
    yield
    leader.ask(dict.fromkeys(hosts, AdoptSnapshots(subject=subject.dotted))).from_all()
