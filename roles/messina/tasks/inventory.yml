---
# Nothing here contacts a host.
# Each role checks its own too, but only after those before it have changed their hosts.
- name: inventory | Check the variables' values # noqa: run-once[task]
  messina.stack.variables_check:
  run_once: true

- name: inventory | Check the names, the groups, the tables and the topics # noqa: run-once[task]
  messina.stack.inventory_check:
    hosts: "{{ _messina_given_keys }}"
    groups: "{{ _messina_groups }}"
    managed_nodes: "{{ _messina_managed_nodes }}"
    plugins: "{{ _messina_plugin_counts }}"
    settings: "{{ _messina_checked_settings }}"
    readers: "{{ _messina_readers }}"
    topic_defaults: "{{ _messina_topic_defaults }}"
    topics: "{{ messina_topics }}"
    connectors: "{{ messina_connectors | map(attribute='name') }}"
    consumers: "{{ messina_consumers | map('dict2items') | map('rejectattr', 'key', '==', 'password') | map('items2dict') }}"
    replication_factors: "{{ _messina_replication_factors }}"
    variables: "{{ _messina_variable_names }}"
    roles: "{{ _messina_roles }}"
    others: "{{ messina_other_variables }}"
  register: _messina_inventory_check
  run_once: true
  delegate_to: localhost
  vars:
    ansible_become: false
    ansible_python_interpreter: "{{ ansible_playbook_python }}"

# These are not the module's, whose options are logged.
- name: inventory | Require the secrets
  ansible.builtin.assert:
    that: not _messina_missing_secrets
    fail_msg: >-
      These secrets are missing or empty: {{ _messina_missing_secrets }}.
      If the services are running, define the secrets that they already use, and export any variable that the inventory looks up.
      For a new installation, run: messina secrets init INVENTORY_DIR
    quiet: true

- name: inventory | Require the text of a client certificate, without its key
  ansible.builtin.assert:
    that:
      - messina_outside_scylla.client_certificate is search('BEGIN CERTIFICATE')
      - messina_outside_scylla.client_certificate is not search('PRIVATE KEY')
    fail_msg: >-
      messina_outside_scylla.client_certificate takes PEM text, as lookup('file', 'client.crt') gives it, and anyone may read it.
      Put its key in messina_scylla_client_key.
    quiet: true
  when: _messina_has_client_certificate

- name: inventory | Refuse passwords that Java's settings would misread
  ansible.builtin.assert:
    that: not _messina_unusable_secrets
    fail_msg: >-
      Choose other values for {{ _messina_unusable_secrets }}:
      printable ASCII without a space, comma, backslash, double quote or dollar sign.
    quiet: true
