import pytest
from psycopg import errors

from messina.clients.postgres.connection import translated
from messina.core.errors import UnavailableError


@pytest.mark.parametrize(
    ("error", "may_pass", "told"),
    [
        (errors.DiskFull(), True, "the disk"),
        (errors.LockNotAvailable(), True, "holds the lock"),
        (errors.QueryCanceled(), True, "gave up"),
        (errors.DeadlockDetected(), True, "another session"),
        (errors.IdleInTransactionSessionTimeout(), True, "stood still"),
        (errors.ReadOnlySqlTransaction(), True, "standby"),
        (errors.AdminShutdown(), True, "did not answer"),
        (errors.OperationalError("Connection refused"), True, "did not answer"),
        (errors.OperationalError("password authentication failed"), False, "refused the login"),
        (errors.TooManyColumns(), False, "Leave that table or column out"),
        (errors.UndefinedTable(), False, "changed by hand"),
    ],
    ids=lambda given: type(given).__name__,
)
def test_an_error_says_what_to_do_and_whether_it_may_pass(error, may_pass, told):
    found = translated(error)
    assert isinstance(found, UnavailableError) is may_pass
    assert told in str(found)
