from tests.support.backups import back_up, ledger, s3  # noqa: F401
