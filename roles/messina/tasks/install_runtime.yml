---
- name: install_runtime | Install Python's venv module
  ansible.builtin.apt:
    name: python3-venv
    install_recommends: false
    fail_on_autoremove: true
    update_cache: true
  timeout: 900
  when: not (_messina_found.stdout | from_json).has_ensurepip

- name: install_runtime | Make room for the wheels
  ansible.builtin.tempfile:
    state: directory
    path: /var/tmp
    prefix: messina-
  register: _messina_uploads

- name: install_runtime | Push and install the wheels
  block:
    - name: install_runtime | Push the wheels
      ansible.builtin.copy:
        src: "{{ item }}"
        dest: "{{ _messina_uploads.path }}/"
        mode: "0644"
      loop: "{{ _messina_runtime.files }}"
      loop_control:
        label: "{{ item | basename }}"
      diff: false

    - name: install_runtime | Install the wheels
      ansible.builtin.script:
        cmd: >-
          install_runtime.sh {{ _messina_venv }} {{ _messina_uploads.path | quote }}
          {{ _messina_runtime.dependencies_id }} {{ _messina_runtime.package_id }} {{ messina_system_python | quote }}
      timeout: 900
  always:
    - name: install_runtime | Remove the wheels
      ansible.builtin.file:
        path: "{{ _messina_uploads.path }}"
        state: absent
      diff: false
