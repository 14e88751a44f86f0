from messina.config.services import PostgresSettings
from messina.core.errors import UnavailableError
from messina.pipeline.supervision import Supervisor


def test_retries_back_off_from_1_to_30_seconds_and_start_again_after_progress():
    supervisor, error = Supervisor("a job", PostgresSettings(dsn="")), UnavailableError("Away")
    assert [supervisor.failed(error) for _ in range(7)] == [1, 2, 4, 8, 16, 30, 30]
    supervisor.progressed()
    assert supervisor.failed(error) == 1
