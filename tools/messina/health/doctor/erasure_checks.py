"""Whether PostgreSQL and the repository know the same erasures."""

from messina.config.settings import Settings
from messina.core.errors import MessinaError
from messina.health.doctor.check import Check, judge, of_error
from messina.recovery.erasure import register

_NAME, _SUBJECT = "erasures", "register"


def check(settings: Settings) -> list[Check]:
    """They differ after a failover, or a restore of PostgreSQL by other means."""
    try:
        with register.opened(settings) as registers:
            lacking = dict(zip(("PostgreSQL", "The repository"), registers.lacking(), strict=True))
    except MessinaError as error:
        return [of_error(_NAME, _SUBJECT, error)]
    problems = (
        f"{place} lacks {len(some):,} erasure(s)" for place, some in lacking.items() if some
    )
    return [judge(_NAME, _SUBJECT, ". ".join(problems), "Run `messina erasures --apply`.")]
