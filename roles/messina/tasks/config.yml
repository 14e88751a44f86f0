---
- name: config | Find the replicated tables that the list's patterns match
  messina.stack.table_list:
    tables: "{{ messina_tables }}"
    postgres: "{{ _messina_postgres if _messina_has_replica else omit }}"
  register: _messina_recalled
  when: _messina_patterns | length > 0 and not _messina_is_matched and _messina_runtime_ready and not _messina_is_drill
  vars:
    ansible_python_interpreter: "{{ _messina_python }}"

- name: config | Work out the files once, and not for each use
  ansible.builtin.set_fact:
    _messina_files_to_write: "{{ _messina_host_files }}"
  no_log: true

- name: config | Create the pipeline's users
  ansible.builtin.user:
    name: "{{ item }}"
    system: true
    home: /nonexistent
    create_home: false
    shell: /usr/sbin/nologin
  loop: "{{ (['messina'] if _messina_is_pipeline else []) + (['messina-archive'] if _messina_archives_events else []) }}"

# Each file has a mode of its own, so the directory only has to hide its listing.
- name: config | Create the directories
  ansible.builtin.file:
    path: "{{ item.path }}"
    state: directory
    mode: "{{ item.mode }}"
  loop:
    - { path: "{{ _messina_config_file | dirname }}", mode: "0755" }
    - { path: "{{ _messina_secrets_directory }}", mode: "0711" }
  loop_control:
    label: "{{ item.path }}"

- name: config | Write the secrets
  ansible.builtin.copy:
    content: "{{ _messina_files_to_write.secrets[item] }}"
    dest: "{{ item }}"
    owner: root
    group: "{{ ('messina-archive' if item | basename is match('backup_') else 'messina') if _messina_is_pipeline else 'root' }}"
    # The exporter reads when a certificate expires.
    mode: "{{ '0644' if item is search('_certificate$') else '0640' }}"
  loop: "{{ _messina_files_to_write.secrets | list }}"
  diff: false

- name: config | Write the configuration file
  ansible.builtin.copy:
    content: "# Written by Ansible, from the inventory.\n{{ _messina_files_to_write.settings | to_nice_yaml(indent=2) }}"
    dest: "{{ _messina_config_file }}"
    mode: "0644"
    validate: "{{ _messina_python }} {{ _messina_check_config }}"

- name: config | Remove the secrets that it no longer names
  ansible.builtin.command:
    argv: >-
      {{ ['find', _messina_secrets_directory, '-type', 'f']
         + [['!', '-path']] | product(_messina_files_to_write.secrets | list) | flatten
         + ['-print'] + ([] if ansible_check_mode else ['-delete']) }}
    removes: "{{ _messina_secrets_directory }}"
  register: _messina_stale_secrets
  changed_when: _messina_stale_secrets.stdout is match('/')
  check_mode: false
