"""The timestamps of the writes that an unfinished restore of some keys has made.

Without them a rerun would take those writes for somebody else's, and so for good ones.
"""

import hashlib

from messina.backup.repository.documents import Document
from messina.backup.repository.repository import Repository
from messina.model import clock


class _Stamps(Document):
    stamps: tuple[int, ...]


class OwnStamps:
    def __init__(self, repository: Repository, request: str) -> None:
        self._repository = repository
        self._key = f"write_backs/{hashlib.sha256(request.encode()).hexdigest()}.json"
        earlier = repository.read(_Stamps, self._key)
        self._stamps = set(earlier.stamps if earlier else ())

    def __contains__(self, stamp: int) -> bool:
        return stamp in self._stamps

    def new(self) -> int:
        self._stamps.add(stamp := clock.now())
        self._repository.write(self._key, _Stamps(stamps=tuple(sorted(self._stamps))))
        return stamp

    def forget(self) -> None:
        self._repository.store.delete(self._key)
