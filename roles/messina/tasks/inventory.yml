---
# Nothing here contacts a host.
- name: inventory | Check the variables' names, the table list and the topics # noqa: run-once[task]
  messina.stack.inventory_check:
    variables: "{{ _messina_variable_names }}"
    roles: "{{ _messina_role_hosts }}"
    documented: "{{ _messina_documented_variables }}"
    others: "{{ messina_other_variables }}"
    settings: "{{ _messina_checked_settings }}"
    topics: "{{ messina_topics | map(attribute='name') }}"
    connectors: "{{ messina_connectors | map(attribute='name') }}"
    replication_factors: "{{ _messina_replication_factors }}"
  run_once: true
  delegate_to: localhost
  vars:
    ansible_become: false
    ansible_python_interpreter: "{{ ansible_playbook_python }}"

# Each role does this too, but only after those before it have changed their hosts.
- name: inventory | Check the values of the other roles' variables
  ansible.builtin.validate_argument_spec:
    argument_spec: "{{ _messina_given_options }}"

- name: inventory | Require the groups that this host's services need
  ansible.builtin.import_tasks: groups.yml

- name: inventory | Refuse settings that contradict each other
  ansible.builtin.fail:
    msg: "{{ (_messina_contradictions | selectattr('applies') | first).why }}"
  when: _messina_contradictions | selectattr('applies') | length > 0

- name: inventory | Require the secrets
  ansible.builtin.assert:
    that: not _messina_missing_secrets
    fail_msg: >-
      These secrets are missing or empty: {{ _messina_missing_secrets }}.
      If the services are running, define the ones they have, and export any variable that the inventory looks up.
      For a new installation, run: messina secrets init INVENTORY_DIR
    quiet: true

- name: inventory | Refuse passwords that Java's settings would misread
  ansible.builtin.assert:
    that: not _messina_unusable_secrets
    fail_msg: >-
      Choose other values for {{ _messina_unusable_secrets }}:
      printable ASCII without a space, comma, backslash, double quote or dollar sign.
    quiet: true

- name: inventory | Keep the drill hosts apart
  ansible.builtin.assert:
    that: inventory_hostname not in messina_drill_hosts | intersect(messina_scylla_hosts + _messina_replication_hosts + messina_monitoring_hosts)
    fail_msg: "{{ inventory_hostname }} is in the group drill and in another. Give the drill a machine of its own."
    quiet: true
