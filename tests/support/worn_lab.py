"""A lab that some tests change for good, so that its tests can still run in any order."""

from contextlib import ExitStack


class WornLab(ExitStack):
    """A test with `@pytest.mark.wear(N)` copes with what those of a lower N leave, and no more."""

    def __init__(self, make):
        """`make` is a context manager, which yields what the tests are given."""
        super().__init__()
        self._make, self._wear, self._made = make, None, None

    def for_test(self, request):
        mark = request.node.get_closest_marker("wear")
        wear = mark.args[0] if mark else 0
        if self._wear is None or self._wear > wear:
            self.close()
            self._made = self.enter_context(self._make())
        self._wear = wear
        return self._made
