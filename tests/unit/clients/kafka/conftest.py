from tests.support.http_server import server  # noqa: F401
