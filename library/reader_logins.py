"""Make the logins of those who read PostgreSQL."""

DOCUMENTATION = r"""
module: reader_logins
short_description: Make the logins of those who read PostgreSQL
description:
  - Makes a role for each reader that has a password, and locks those that it made for others.
  - Refuses to change a role that it did not make.
  - Run it on the server, as C(postgres).
  - It is private to the roles, and may change in any release.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared
options:
  readers: {description: As in C(messina_readers)., type: list, elements: dict, required: true}
"""

EXAMPLES = r"""
- name: Make a login
  messina.stack.reader_logins:
    readers:
      - name: analyst
        password: "{{ analyst_password }}"
        clients: [192.0.2.128/25]
        tables: [trading.*]
  become: true
  become_user: postgres
"""

RETURN = r"""

"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from messina.clients.postgres.connection import connect
from messina.config.services import PostgresSettings
from messina.provision.module import run
from messina.provision.readers import declared, logins


def main() -> None:
    module = AnsibleModule(argument_spec={"readers": declared.OPTION}, supports_check_mode=True)

    def work() -> dict[str, Any]:
        readers = declared.read(module.params["readers"])
        with connect(PostgresSettings(dsn="host=/run/postgresql dbname=postgres")) as db:
            return logins.ensure(db, readers, check=module.check_mode).as_result()

    run(module, work)


if __name__ == "__main__":
    main()
