import pytest
from cassandra import AuthenticationFailed, OperationType, RateLimitReached
from cassandra.cluster import NoHostAvailable

from messina.clients.scylla.cql import translated_errors
from messina.core.errors import MessinaError, UnavailableError


def login_failure(code, message):
    told = f'Failed to authenticate to a: Error from server: code={code} [?] message="{message}"'
    return {"a:9042": AuthenticationFailed(told)}


@pytest.mark.parametrize(
    ("causes", "may_pass", "told"),
    [
        (login_failure("0100", "Username and/or password are incorrect"), False, "the login"),
        (
            {"a:9042": AuthenticationFailed("Remote end requires authentication")},
            False,
            "the login",
        ),
        (login_failure("0100", "Cannot achieve consistency level for cl ONE"), True, "achieve"),
        (login_failure("0100", "Operation timed out for system_auth.roles"), True, "timed out"),
        (login_failure("0100", "Could not verify password"), True, "Could not verify"),
        (login_failure("1001", "Too many in flight"), True, "Too many"),
        ({"a:9042": TimeoutError()}, True, "answer: a:9042: TimeoutError."),
        ({"a:9042": OSError("EOF occurred in violation of protocol")}, True, "client certificate"),
        ({"a:9042": OSError("Connection refused")}, True, "nodes are up"),
        (["a", "b"], True, "answer: a: no connection; b: no connection."),
    ],
)
def test_a_failure_to_connect_says_why_and_whether_it_may_pass(causes, may_pass, told):
    with pytest.raises(MessinaError) as raised, translated_errors():
        raise NoHostAvailable("Unable to connect to any servers", causes)
    assert isinstance(raised.value, UnavailableError) is may_pass
    assert told in str(raised.value)


def test_a_write_over_a_rate_limit_may_be_sent_again():
    with pytest.raises(UnavailableError, match="per_partition_rate_limit"), translated_errors():
        raise RateLimitReached(OperationType.Write)
