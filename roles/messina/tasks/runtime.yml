---
- name: runtime | Check the groups, for a role that is used without site.yml # noqa: run-once[task]
  messina.stack.inventory_check:
    only: groups
    hosts: "{{ _messina_given_keys }}"
    groups: "{{ _messina_groups }}"
    roles: "{{ _messina_roles }}"
  when: _messina_inventory_check is not defined
  run_once: true
  delegate_to: localhost
  vars:
    ansible_become: false
    ansible_python_interpreter: "{{ ansible_playbook_python }}"

- name: runtime | Check the operating system
  ansible.builtin.import_tasks: system.yml

- name: runtime | See what the host has
  ansible.builtin.command:
    argv: ["{{ messina_system_python }}", "-", "{{ _messina_venv }}"]
    stdin: "{{ lookup('ansible.builtin.file', 'describe_runtime.py') }}"
  register: _messina_found
  changed_when: false
  check_mode: false

- name: runtime | Refuse a Python that cannot run Messina
  ansible.builtin.fail:
    msg: >-
      Messina needs Python 3.10 or later with its venv module, on Linux with glibc.
      {{ messina_system_python }} is {{ _messina_host.python }}. Name another Python with messina_system_python.
  vars:
    _messina_host: "{{ _messina_found.stdout | from_json }}"
  when: >-
    _messina_host.python is version('3.10', '<') or not _messina_host.glibc
    or not (_messina_host.has_ensurepip or _messina_is_debian)

- name: runtime | Prepare what it lacks on the controller
  messina.stack.runtime_files:
    lock: "{{ role_path }}/files/requirements.lock"
    python: "{{ _messina_host.python }}"
    machine: "{{ _messina_host.machine }}"
    glibc: "{{ _messina_host.glibc }}"
    installed: "{{ _messina_host.installed }}"
  register: _messina_runtime
  changed_when: ansible_check_mode and not _messina_runtime.current | default(true)
  delegate_to: localhost
  vars:
    _messina_host: "{{ _messina_found.stdout | from_json }}"
    ansible_become: false
    ansible_python_interpreter: "{{ ansible_playbook_python }}"

- name: runtime | Install it
  ansible.builtin.include_tasks:
    file: install_runtime.yml
    apply:
      tags: [always]
  when: not (_messina_runtime.current or _messina_only_looks | default(ansible_check_mode))

- name: runtime | Remember the result
  ansible.builtin.set_fact:
    _messina_runtime_id: "{{ (_messina_runtime.dependencies_id ~ _messina_runtime.package_id) | hash('sha256') }}"
    # False only in a check of a host whose copy is missing or stale: our modules cannot run there.
    _messina_runtime_ready: "{{ _messina_runtime.current or not _messina_only_looks | default(ansible_check_mode) }}"

- name: runtime | Trust the inventory's authorities
  messina.stack.tls_trust:
    directory: "{{ _messina_tls }}"
    authorities: "{{ _messina_authorities }}"
    gated: "{{ messina_health_gates }}"
  when: _messina_runtime_ready and _messina_authorities | length > 0
  vars:
    ansible_python_interpreter: "{{ _messina_python }}"
