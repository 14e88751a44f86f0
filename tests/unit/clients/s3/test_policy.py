"""The manual's IAM policies allow every call that the code makes, and nothing else."""

import ast
import json
import re
from pathlib import Path

import botocore.session
from botocore import xform_name

ROOT = Path(__file__).parents[4]
LOCK = {"s3:GetObjectVersion", "s3:GetObjectRetention", "s3:GetObjectLegalHold"}
KMS = {"kms:GenerateDataKey", "kms:Decrypt"}
# What Amazon S3 requires of each call, by the statement that must allow it.
NEEDS = {
    "get_object": {"Objects": {"s3:GetObject"}, "Kms": {"kms:Decrypt"}},
    "head_object": {"Objects": {"s3:GetObject"}, "ObjectLock": LOCK},
    "put_object": {
        "Objects": {"s3:PutObject"},
        "ObjectLock": {"s3:PutObjectRetention"},
        "Kms": KMS,
    },
    "delete_object": {"Objects": {"s3:DeleteObject"}},
    "delete_objects": {"Objects": {"s3:DeleteObject"}, "ObjectLock": {"s3:DeleteObjectVersion"}},
    "list_objects_v2": {"Listing": {"s3:ListBucket"}},
    "list_object_versions": {"ObjectLockListing": {"s3:ListBucketVersions"}},
    "put_object_retention": {"ObjectLock": {"s3:PutObjectRetention"}},
    "restore_object": {"MonthlyArchives": {"s3:RestoreObject"}},
}


def calls_in_the_code():
    model = botocore.session.get_session().get_service_model("s3")
    words = {
        getattr(node, "attr", None) or node.value
        for path in (ROOT / "tools/messina/clients/s3").glob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Attribute | ast.Constant)
    }
    return words & set(map(xform_name, model.operation_names))


def test_the_policies_are_those_of_the_calls():
    assert calls_in_the_code() == NEEDS.keys()
    needed = {"ReadObjects": {"s3:GetObject"}, "ReadListing": {"s3:ListBucket"}}
    for statements in NEEDS.values():
        for name, actions in statements.items():
            needed[name] = needed.get(name, set()) | actions
    allowed = {}
    for block in re.findall(r"```json\n(.*?)```", (ROOT / "docs/stores.md").read_text(), re.S):
        policy = json.loads(block)
        for statement in policy if isinstance(policy, list) else policy["Statement"]:
            allowed[statement["Sid"]] = set(statement["Action"])
            is_on_objects = "Listing" not in statement["Sid"] and statement["Sid"] != "Kms"
            assert statement["Resource"].endswith("/*") == is_on_objects
    assert allowed == needed


def test_no_other_package_speaks_to_s3():
    package = ROOT / "tools/messina"
    users = [p for p in package.rglob("*.py") if re.search(r"(from|import) boto", p.read_text())]
    assert {path.parent for path in users} == {package / "clients/s3"}
