"""Fixtures for the tests of backups and of restores."""

import json

import boto3
import pytest
from tests.support.ledger import Ledger


@pytest.fixture
def ledger(lab, cql):
    nodes = len(lab.info["cql"]["hosts"])
    # With tablets, a view needs a rack for each replica.
    ledger = Ledger(cql, replicas=nodes, tablets=nodes == 1)
    yield ledger
    ledger.drop()


@pytest.fixture
def back_up(lab):
    return lambda: json.loads(lab.messina("backup", "create", "--json").stdout)


@pytest.fixture
def s3(lab):
    store = lab.info["s3"]
    return boto3.client(
        "s3",
        endpoint_url=store["endpoint"],
        aws_access_key_id=store["access_key"],
        aws_secret_access_key=store["secret_key"],
    )
