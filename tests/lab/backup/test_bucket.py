from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest
from tests.support.store_contract import StoreContract

from messina.config.backup import BackupSettings
from messina.errors import MessinaError
from messina.s3.location import open_store


def open_bucket(lab, folder, **changes):
    s3 = lab.info["s3"]
    given = {key: s3[key] for key in ("endpoint", "access_key", "secret_key")}
    given["repository"] = f"s3://{s3['bucket']}/store-tests/"
    return open_store(BackupSettings(**given | changes), folder)


class TestBucketStore(StoreContract):
    @pytest.fixture
    def store(self, lab, s3):
        folder, bucket = uuid4().hex, lab.info["s3"]["bucket"]
        yield open_bucket(lab, folder)
        here = {"Bucket": bucket, "Prefix": f"store-tests/{folder}"}
        for page in s3.get_paginator("list_objects_v2").paginate(**here):
            if keys := [{"Key": entry["Key"]} for entry in page.get("Contents", ())]:
                s3.delete_objects(Bucket=bucket, Delete={"Objects": keys})
        assert not s3.list_multipart_uploads(**here).get("Uploads")

    def test_a_listing_goes_past_one_page(self, store):
        keys = [f"many/{number:04}" for number in range(1005)]
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda key: store.put(key, b""), keys))
        assert list(store.keys("many")) == keys


@pytest.mark.parametrize(
    ("wrong", "message"),
    [({"secret_key": "wrong"}, "Signature"), ({"repository": "s3://absent"}, "NoSuchBucket")],
)
def test_a_wrong_key_or_bucket_is_not_an_empty_repository(lab, wrong, message):
    with pytest.raises(MessinaError, match=message):
        open_bucket(lab, "any", **wrong).get("repository.json")
