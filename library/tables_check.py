"""Require that some tables exist, or that CQL files will create them."""

DOCUMENTATION = r"""
module: tables_check
short_description: Require that some tables exist, or that CQL files will create them
description:
  - Fails, naming each table that does neither. It changes nothing.
  - A table that an unfinished restore will make again counts as present.
  - It passes if the cluster cannot be asked, so that a run can go on to start it.
  - It is private to the roles, and may change in any release.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared.without_diff
  - messina.stack.shared.config
  - messina.stack.shared.scylla
  - messina.stack.shared.cql_files
options:
  tables:
    description: Each as C(keyspace.table).
    type: list
    elements: str
    required: true
  installed:
    description: False for a cluster that is still to be installed, which is then not asked.
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Look for the ledger
  messina.stack.tables_check:
    scylla:
      hosts: [10.0.0.11]
      user: admin
      password: "{{ messina_scylla_admin_password }}"
    tables: [trading.balance_ledger]
    files: []
"""

RETURN = r"""

"""

from functools import partial

from ansible.module_utils.basic import AnsibleModule

from messina.model.names import TableName
from messina.provision.kafka.options import CONFIG, CQL_FILES, SCYLLA, named_texts, scylla_settings
from messina.provision.module import Unlogged, run
from messina.provision.tables import missing
from messina.provision.tables.restoring import Restoring


class _Module(Unlogged, AnsibleModule):  # type: ignore[misc]
    pass


def main() -> None:
    module = _Module(
        argument_spec={
            "scylla": SCYLLA,
            "config": CONFIG,
            "files": CQL_FILES,
            "tables": {"type": "list", "elements": "str", "required": True},
            "installed": {"type": "bool", "default": True},
        },
        supports_check_mode=True,
    )

    def check() -> dict[str, bool]:
        given = module.params
        scylla = scylla_settings(given) if given["installed"] else None
        tables = [*map(TableName.parse, given["tables"])]
        missing.refuse(tables, named_texts(given), scylla, partial(Restoring.read, given["config"]))
        return {"changed": False}

    run(module, check)


if __name__ == "__main__":
    main()
