"""A service's log as journal entries with fields, for `journalctl MESSINA_TABLE=...`."""

import logging
import os
import socket
import struct
import sys
import syslog

from messina.core import log_context

_SOCKET = "/run/systemd/journal/socket"
_LONGEST_MESSAGE = 16_000
_SEND_SECONDS = 1
_PRIORITIES = {
    logging.CRITICAL: syslog.LOG_CRIT,
    logging.ERROR: syslog.LOG_ERR,
    logging.WARNING: syslog.LOG_WARNING,
}


class JournalHandler(logging.StreamHandler):  # type: ignore[type-arg]
    """Speaks the journal's native protocol, since systemd's own binding needs a compiler."""

    def __init__(self, identifier: str, address: str = _SOCKET) -> None:
        super().__init__()
        self._identifier = identifier
        self._address = address
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.settimeout(_SEND_SECONDS)

    def emit(self, record: logging.LogRecord) -> None:
        table, batch_id = log_context.current()
        fields = {
            "MESSAGE": self.format(record)[:_LONGEST_MESSAGE],
            "PRIORITY": _PRIORITIES.get(record.levelno, syslog.LOG_INFO),
            "SYSLOG_IDENTIFIER": self._identifier,
            "MESSINA_LOGGER": record.name,
            "MESSINA_TABLE": table,
            "MESSINA_BATCH_ID": batch_id,
            "MESSINA_CORRELATION_ID": getattr(record, "correlation_id", None),
            "MESSINA_RUN_ID": getattr(record, "run_id", None),
        }
        entry = b"".join(_field(name, value) for name, value in fields.items() if value is not None)
        try:
            self._socket.sendto(entry, self._address)
        except OSError:
            super().emit(record)


def log_as_service() -> None:
    """Outside systemd, the log stays on standard error."""
    logging.getLogger("messina").setLevel(logging.INFO)
    found = os.fstat(sys.stderr.fileno())
    if os.environ.get("JOURNAL_STREAM") == f"{found.st_dev}:{found.st_ino}":
        root = logging.getLogger()
        handler = JournalHandler(f"messina-{sys.argv[1]}")
        handler.setFormatter(root.handlers[0].formatter)
        root.handlers = [handler]


def _field(name: str, value: object) -> bytes:
    """With its length, so that no line break in a value can begin another field."""
    content = str(value).encode(errors="replace")
    return b"%s\n%s%s\n" % (name.encode(), struct.pack("<Q", len(content)), content)
