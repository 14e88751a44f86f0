"""Print the CQL that the pipeline needs, instead of running it."""

DOCUMENTATION = r"""
module: scylla_requirements
short_description: Print the CQL that the pipeline needs, instead of running it
description:
  - Fails, listing the statements, unless the login can read the tables and they have CDC.
  - Warns if it can read every keyspace.
  - It is private to the roles, and may change in any release.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared.without_diff
  - messina.stack.shared.config
  - messina.stack.shared.scylla
options:
  user: {description: The pipeline's role., type: str, required: true}
  password: {description: Its password., type: str, required: true}
  tables: {description: As in C(messina_tables)., type: list, elements: dict, required: true}
"""

EXAMPLES = r"""
- name: See what the ledger needs
  messina.stack.scylla_requirements:
    scylla: {hosts: [10.0.0.11], user: admin, password: "{{ messina_scylla_admin_password }}"}
    user: messina_pipeline
    password: "{{ messina_scylla_pipeline_password }}"
    tables: [{name: trading.balance_ledger}]
"""

RETURN = r"""

"""

from ansible.module_utils.basic import AnsibleModule

from messina.config.fields import Secret
from messina.provision.kafka.options import CONFIG, REPLICATION, SCYLLA, scylla_settings
from messina.provision.module import Unlogged, run
from messina.provision.scylla import needed_cql
from messina.provision.tables import matching
from messina.provision.tables.restoring import Restoring
from messina.provision.tables.table_list import TableList


class _Module(Unlogged, AnsibleModule):  # type: ignore[misc]
    pass


def main() -> None:
    module = _Module(
        argument_spec={
            "scylla": SCYLLA,
            "config": CONFIG,
            "user": {"type": "str", "required": True},
            "password": {"type": "str", "required": True, "no_log": True},
            "tables": REPLICATION["tables"],
        },
        supports_check_mode=True,
    )

    def work() -> dict[str, bool]:
        given = module.params
        admin = scylla_settings(given)
        login = {"user": given["user"], "password": Secret.model_validate(given["password"])}
        tables = matching.declared(matching.foresee(TableList(given["tables"]), admin))
        restoring = Restoring.read(given["config"])
        needed_cql.require(admin, admin.model_copy(update=login), tables, restoring)
        if statements := needed_cql.narrowing(admin, given["user"], tables):
            module.warn(
                f"{given['user']} can read every table, and the hashes of all passwords."
                f" As a superuser, run: {' '.join(statements)}"
            )
        return {"changed": False}

    run(module, work)


if __name__ == "__main__":
    main()
