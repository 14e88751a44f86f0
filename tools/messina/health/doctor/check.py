"""What one of `doctor`'s checks found, and ways to word that."""

import time
from dataclasses import dataclass

from messina.core.errors import MessinaError
from messina.model.verification import Verification

OVERDUE_SECONDS = 9 * 86400
"""For a weekly job."""


@dataclass(frozen=True)
class Check:
    name: str
    subject: str
    """A table, a service or a host."""
    ok: bool
    problem: str | None = None
    fix: str | None = None
    detail: str | None = None


def judge(name: str, subject: object, problem: str | None, fix: str, *, ok: bool = False) -> Check:
    """With `ok`, a problem is only a warning."""
    return Check(name, str(subject), ok or not problem, problem or None, fix if problem else None)


def of_error(name: str, subject: object, error: MessinaError | None) -> Check:
    return judge(name, subject, error.cause if error else None, error.hint if error else "")


def of_verification(subject: object, last: Verification | None, repair: str, command: str) -> Check:
    if last is None:
        return Check("verification", str(subject), True, detail="none yet")
    seconds = time.time() - last.started_at.timestamp()
    ago = f"{span(seconds)} ago"
    if last.problems:
        problem = f"The verification of {ago} failed: {'; '.join(last.problems[:3])}"
        return judge("verification", subject, problem, f"{repair}, and then run `{command}`.")
    if seconds > OVERDUE_SECONDS:
        return judge(
            "verification",
            subject,
            f"The last verification was {ago}",
            f"Run `{command}`.",
            ok=True,
        )
    return Check("verification", str(subject), True, detail=ago)


def span(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.1f} s"


def size(count: float) -> str:
    for unit, scale in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if count >= scale:
            return f"{count / scale:.1f} {unit}"
    return f"{count:.0f} B"
