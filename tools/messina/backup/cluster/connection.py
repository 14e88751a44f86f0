"""What backup, restore and the agent share: this node's worker, and a leader under the lock."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from messina.backup.cluster.describe import check_cluster_name
from messina.backup.cluster.leader import Leader, Tell
from messina.backup.cluster.lock import Lock
from messina.backup.cluster.worker import Handlers, Worker
from messina.backup.repository.repository import Repository
from messina.clients.scylla.cql import Cql
from messina.clients.scylla.rest import Rest
from messina.config.backup import BackupSettings
from messina.config.nodes import need_nodes
from messina.config.settings import Settings, need


def quiet(_: str) -> None:
    """Tell nobody."""


@contextmanager
def open_worker(settings: Settings, repository: Repository, handlers: Handlers) -> Iterator[Worker]:
    node = need(settings.node, "node")
    with closing(Rest(node.api_url)) as rest:
        yield Worker(node, rest, repository, need(settings.backup, "backup"), handlers)


@dataclass(frozen=True)
class Cluster:
    settings: Settings
    repository: Repository
    cql: Cql
    worker: Worker | None
    """None on a controller, where the nodes' agents do all the work."""

    @property
    def backup(self) -> BackupSettings:
        return need(self.settings.backup, "backup")

    def leader(self, lock: Lock, tell: Tell) -> Leader:
        doing = ""

        def tell_all(progress: str) -> None:
            nonlocal doing
            lock.check()
            lock.note(progress=(doing := progress))
            tell(progress)

        def show(how_far: str) -> None:
            # Whoever follows the run may have missed what these are the bytes of.
            lock.note(progress=f"{doing}: {how_far}" if doing else how_far)
            tell(f"  {how_far}")

        serve = self.worker.serve if self.worker else None
        return Leader(lock, self.backup.time_limit, tell_all, serve, show)

    @contextmanager
    def leading(
        self, purpose: str, tell: Tell, *, gives_way: bool = False, wait: float = 0
    ) -> Iterator[Leader]:
        """The options are those of `Lock.take`."""
        lock = Lock.take(self.repository, purpose, gives_way=gives_way, wait=wait)
        with lock.held():
            yield self.leader(lock, tell)


@contextmanager
def connect(settings: Settings, handlers: Handlers) -> Iterator[Cluster]:
    """On a node, this process carries out the node's own orders, with `handlers`."""
    need_nodes(settings)
    repository = Repository.open(settings)
    with Cql(need(settings.scylla, "scylla")) as cql:
        check_cluster_name(cql, settings.cluster_name)
        if settings.node is None:
            yield Cluster(settings, repository, cql, None)
        else:
            with open_worker(settings, repository, handlers) as worker:
                yield Cluster(settings, repository, cql, worker)
