import pytest

from messina.core.errors import MessinaError
from messina.health.readings.host import require_serving


def test_a_node_that_cut_itself_off_is_not_serving(server):
    state = {"operation_mode": "NORMAL", "native_transport": True}
    server.answer = lambda _method, path, _body: (200, state[path.rpartition("/")[2]])
    require_serving(server.url)

    state["native_transport"] = False
    with pytest.raises(MessinaError, match="serves no clients"):
        require_serving(server.url)
