"""Let each reader read its tables in PostgreSQL, and no others."""

DOCUMENTATION = r"""
module: reader_grants
short_description: Let each reader read its tables in PostgreSQL, and no others
description:
  - Grants what it takes to read each table's replica, history, view and functions.
  - Takes back what it gave for a reader or a table that is no longer declared.
  - Makes a table's view and its functions of changes again, if they were dropped.
  - It is private to the roles, and may change in any release.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared
options:
  postgres: {description: As in the configuration file., type: dict, required: true}
  readers:
    description: As in C(messina_readers). It needs to know only whether each has a password.
    type: list
    elements: dict
    required: true
"""

EXAMPLES = r"""
- name: Let the analyst read a keyspace
  messina.stack.reader_grants:
    postgres:
      dsn: host=10.0.0.31 dbname=messina user=messina_pipeline
      password: "{{ messina_postgres_pipeline_password }}"
    readers: [{name: analyst, tables: [trading.*]}]
"""

RETURN = r"""

"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from messina.clients.postgres.connection import connect
from messina.config.services import PostgresSettings
from messina.provision.kafka.options import REPLICATION, section
from messina.provision.module import run
from messina.provision.readers import declared, grants


def main() -> None:
    module = AnsibleModule(
        argument_spec={"postgres": REPLICATION["postgres"], "readers": declared.OPTION},
        supports_check_mode=True,
    )

    def work() -> dict[str, Any]:
        readers = declared.read(module.params["readers"])
        with connect(section(PostgresSettings, module.params, "postgres")) as db:
            return grants.ensure(db, readers, module.warn, check=module.check_mode).as_result()

    run(module, work)


if __name__ == "__main__":
    main()
