"""Repeating a call to a service that did not answer."""

from collections.abc import Callable
from typing import NoReturn, ParamSpec, TypeVar

from tenacity import (
    RetryCallState,
    Retrying,
    retry,
    retry_if_exception,
    retry_if_exception_type,
    stop_after_attempt,
    stop_after_delay,
    wait_exponential,
    wait_fixed,
)

from messina.core.errors import UnavailableError

_P = ParamSpec("_P")
_R = TypeVar("_R")


def retried(call: Callable[_P, _R]) -> Callable[_P, _R]:
    """Six tries in about 15 seconds. Only for a call that does no harm if it happens twice."""
    return retry(
        retry=retry_if_exception(_may_pass),
        stop=stop_after_attempt(6),
        wait=wait_exponential(0.5),
        retry_error_callback=_give_up,
    )(call)


def once_it_answers(call: Callable[[], _R], seconds: float) -> _R:
    """For a service that is known to be starting, and is given `seconds` for that."""
    return Retrying(
        retry=retry_if_exception_type(UnavailableError),
        stop=stop_after_delay(seconds),
        wait=wait_fixed(0.5),
        reraise=True,
    )(call)


def _may_pass(error: BaseException) -> bool:
    return isinstance(error, UnavailableError) and not error.was_retried


def _give_up(state: RetryCallState) -> NoReturn:
    """So that a retried caller does not multiply the tries."""
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, UnavailableError)
    error.was_retried = True
    raise error
