"""The examples and the consumer in docs/events.md, as they are printed."""

import json
import re
import sys
from types import SimpleNamespace

from tests.support.lab import REPOSITORY

_PAGE = (REPOSITORY / "docs/events.md").read_text(encoding="utf-8")

(PROGRAM,) = re.findall(r"^```python\n(.*?)^```", _PAGE, re.M | re.S)
TYPE, TABLE = re.search(
    r"CREATE TYPE address (.*?);\nCREATE TABLE orders (.*?);", _PAGE, re.S
).groups()
EXAMPLES = [
    (statement, json.loads(event))
    for statement, event in re.findall(
        r"^```sql\n([^\n]*)\n```\n```json\n(.*?)^```", _PAGE, re.M | re.S
    )
]
PRINTED_ROW = json.loads(re.search(r"\$ python rebuild.py shop.orders\n(.*)", _PAGE)[1])


def consumer():
    """The program's functions."""
    names = {"__name__": "rebuild"}
    exec(PROGRAM, names)
    return SimpleNamespace(**names)


def run_consumer(lab, directory, topic, user, password, **options):
    (script := directory / "rebuild.py").write_text(PROGRAM, encoding="utf-8")
    env = {"KAFKA": lab.info["kafka"]["bootstrap.servers"], "REGISTRY": lab.info["registry"]["url"]}
    env |= {"CA_FILE": lab.info["registry"]["ca"], "CONSUMER": user, "PASSWORD": password}
    return lab.run(sys.executable, script, topic, env=env, timeout=120, **options)
