"""A recovery's connection to the cluster. It may order a node's share of a backup too."""

from contextlib import AbstractContextManager

from messina.backup import copy_share
from messina.backup.cluster import connection
from messina.backup.cluster.connection import Cluster
from messina.backup.cluster.worker import Handlers
from messina.backup.create import share as backup_share
from messina.config.settings import Settings
from messina.recovery.table import share as restore_share


def handlers(settings: Settings) -> Handlers:
    of_restores = restore_share.handlers(settings.backup_source)
    return {**backup_share.HANDLERS, **copy_share.handlers(settings), **of_restores}


def connect(settings: Settings) -> AbstractContextManager[Cluster]:
    return connection.connect(settings, handlers(settings))
