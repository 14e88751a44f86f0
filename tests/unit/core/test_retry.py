import time
from unittest.mock import Mock

import pytest

from messina.core.errors import MessinaError, UnavailableError
from messina.core.retry import retried


@pytest.mark.parametrize(
    ("failure", "expected"), [(UnavailableError, [0.5, 1, 2, 4, 8]), (MessinaError, [])]
)
def test_only_an_outage_is_retried_and_by_one_caller(monkeypatch, failure, expected):
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    inner = retried(Mock(side_effect=failure("Away")))
    with pytest.raises(failure, match="Away"):
        retried(lambda: inner())()
    assert pauses == expected
