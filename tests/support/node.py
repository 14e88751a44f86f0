"""The first ScyllaDB host of a lab."""

import json
from dataclasses import dataclass
from urllib.parse import urlencode, urlsplit

NODE = "scylla1"
_CALL = """
import http.client, json, sys
connection = http.client.HTTPConnection(sys.argv[1], timeout=120)
connection.request(*sys.argv[2:])
reply = connection.getresponse()
print(json.dumps([reply.status, json.loads(reply.read() or "null")]))
"""


@dataclass
class Node:
    """REST listens on its loopback."""

    lab: object

    @property
    def data_directory(self):
        return (self.lab.node or {}).get("data_directory", "/var/lib/scylla/data")

    def request(self, method, path, **query):
        """Return the status and the body."""
        target = f"{path}?{urlencode(query)}"
        api = urlsplit((self.lab.node or {}).get("api_url", "http://127.0.0.1:10000")).netloc
        return json.loads(self.lab.exec(NODE, "python3", "-c", _CALL, api, method, target).stdout)

    def call(self, method, path, **query):
        status, body = self.request(method, path, **query)
        assert status == 200, body
        return body

    def shell(self, script, **options):
        return self.lab.exec(NODE, "sh", "-ec", script, **options)
