"""Let the pipeline's role read the listed tables, and no others."""

DOCUMENTATION = r"""
module: scylla_grants
short_description: Let the pipeline's role read the listed tables, and no others
description:
  - Grants C(SELECT) on the tables, their logs and the system tables that capture reads.
  - Revokes the role's other grants of C(SELECT).
  - It is private to the roles, and may change in any release.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared
  - messina.stack.shared.scylla
options:
  user: {description: The pipeline's role., type: str, required: true}
  tables: {description: As in C(messina_tables)., type: list, elements: dict, required: true}
"""

EXAMPLES = r"""
- name: Let the pipeline read the ledger
  messina.stack.scylla_grants:
    scylla: {hosts: [10.0.0.11], user: admin, password: "{{ messina_scylla_admin_password }}"}
    user: messina_pipeline
    tables: [{name: trading.balance_ledger}]
"""

RETURN = r"""

"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from messina.config.settings import Settings, parse
from messina.provision.kafka.options import REPLICATION, SCYLLA, scylla_settings
from messina.provision.module import Unlogged, run
from messina.provision.scylla import reading


class _Module(Unlogged, AnsibleModule):  # type: ignore[misc]
    pass


def main() -> None:
    module = _Module(
        argument_spec={
            "scylla": SCYLLA,
            "user": {"type": "str", "required": True},
            "tables": REPLICATION["tables"],
        },
        supports_check_mode=True,
    )

    def work() -> dict[str, Any]:
        given, check = module.params, module.check_mode
        tables = parse(Settings, {"tables": given["tables"]}, "The task").tables
        change = reading.ensure(scylla_settings(given), given["user"], tables, check=check)
        return change.as_result()

    run(module, work)


if __name__ == "__main__":
    main()
