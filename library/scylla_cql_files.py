"""Apply each statement of some CQL files once."""

DOCUMENTATION = r"""
module: scylla_cql_files
short_description: Apply each statement of some CQL files once
description:
  - Runs the statements that have not run before, and records them in the keyspace
    C(messina_provision). A failed file resumes, and an appended statement is applied alone.
  - A statement is known by its file and its words. Layout, comments and passwords do not count.
  - A file may be moved, renamed, split or joined. What may be a repeat is refused.
  - Of cqlsh's commands, C(COPY), C(SOURCE), C(LOGIN), C(CAPTURE) and C(DEBUG) are refused.
  - Nothing is run again because its table was dropped since.
  - A statement that names a table whose restore is unfinished waits for a later run.
options:
  hash_key:
    description:
      - The inventory's C(messina_hash_key). What an earlier release recorded of statements that are
        no longer listed is hashed with it, since they may have held a password.
    type: str
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared
  - messina.stack.shared.config
  - messina.stack.shared.scylla
  - messina.stack.shared.cql_files
notes:
  - The login in O(scylla) must be allowed to create a keyspace and to run the files.
"""

EXAMPLES = r"""
- name: Create the tables
  messina.stack.scylla_cql_files:
    scylla:
      hosts: [10.0.0.11]
      user: admin
      password: "{{ messina_scylla_admin_password }}"
    files:
      - path: ledger.cql
        content: "{{ lookup('ansible.builtin.file', 'ledger.cql') }}"
"""

RETURN = r"""
diff:
  description: The state before and after.
  returned: changed
  type: dict
"""

from functools import partial

from ansible.module_utils.basic import AnsibleModule

from messina.provision.kafka.options import CONFIG, CQL_FILES, SCYLLA, named_texts, scylla_settings
from messina.provision.module import Unlogged, run
from messina.provision.scylla import cql_files
from messina.provision.tables.restoring import Restoring


class _Module(Unlogged, AnsibleModule):  # type: ignore[misc]
    pass


def main() -> None:
    module = _Module(
        argument_spec={
            "scylla": SCYLLA,
            "files": CQL_FILES,
            "config": CONFIG,
            "hash_key": {"type": "str", "no_log": True},
        },
        supports_check_mode=True,
    )
    given = module.params
    restoring = partial(Restoring.read, given["config"])
    run(
        module,
        lambda: cql_files.apply(
            scylla_settings(given),
            named_texts(given),
            restoring,
            module.warn,
            check=module.check_mode,
            hash_key=given["hash_key"],
        ).as_result(),
    )


if __name__ == "__main__":
    main()
