"""Only the documentation. The action plugin of this name does the work."""

DOCUMENTATION = r"""
module: variables_check
short_description: Check the values of the inventory's variables
description:
  - Holds each host's variables to the roles' argument specs. It names the mistake and the nearest
    valid spelling, where Ansible's own check would print the whole spec. Run it once, and first.
  - It is private to the roles, and may change in any release.
author: The Messina project
extends_documentation_fragment:
  - messina.stack.shared.without_diff
options:
  roles:
    description: A pattern for the names of the roles whose variables to check.
    type: str
    default: "*"
"""

EXAMPLES = r"""
- name: Check the variables that every role shares
  messina.stack.variables_check:
    roles: messina
  run_once: true
"""

RETURN = r"""

"""
