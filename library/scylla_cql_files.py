"""Apply each statement of some CQL files once."""

DOCUMENTATION = r"""
module: scylla_cql_files
short_description: Apply each statement of some CQL files once
description:
  - Runs the statements that have not run before, and records them in the keyspace
    C(messina_provision). A failed file resumes, and an appended statement is applied alone.
  - A statement is known by its file's base name and its words. Layout and comments do not count.
  - Nothing is run again because its table was dropped since.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared
  - messina.stack.shared.scylla
notes:
  - The login in O(scylla) must be allowed to create a keyspace and to run the files.
options:
  files:
    description: The files, in order.
    type: list
    elements: dict
    required: true
    suboptions:
      path: {description: The file's name. It is not read., type: str, required: true}
      content: {description: The file's text., type: str, required: true}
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

from ansible.module_utils.basic import AnsibleModule

from messina.ansible_module import run
from messina.provision import cql_files
from messina.provision.options import SCYLLA, scylla_settings


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "scylla": SCYLLA,
            "files": {
                "type": "list",
                "elements": "dict",
                "required": True,
                "options": {
                    "path": {"type": "str", "required": True},
                    # A statement may hold a password.
                    "content": {"type": "str", "required": True, "no_log": True},
                },
            },
        },
        supports_check_mode=True,
    )
    given = module.params
    run(
        module,
        lambda: cql_files.apply(
            scylla_settings(given),
            [(file["path"], file["content"]) for file in given["files"]],
            check=module.check_mode,
        ).as_result(),
    )


if __name__ == "__main__":
    main()
