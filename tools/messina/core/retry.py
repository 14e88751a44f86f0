"""The one policy for repeating a call to a service that did not answer."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_exponential

from messina.core.errors import UnavailableError

_P = ParamSpec("_P")
_R = TypeVar("_R")


def retried(call: Callable[_P, _R]) -> Callable[_P, _R]:
    """Six tries in about 15 seconds. Only for a call that does no harm if it happens twice."""
    return retry(
        retry=retry_if_exception_type(UnavailableError),
        stop=stop_after_attempt(6),
        wait=wait_exponential(0.5),
        reraise=True,
    )(call)
