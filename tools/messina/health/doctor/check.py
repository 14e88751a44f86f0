"""What one of `doctor`'s checks found."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Check:
    name: str
    subject: str
    """A table, a service or a host."""
    ok: bool
    problem: str | None = None
    fix: str | None = None
    detail: str | None = None
