---
- name: uninstall | Look for Messina
  ansible.builtin.stat:
    path: "{{ item }}"
    get_checksum: false
  loop: ["{{ _messina_venv }}", "{{ _messina_venv }}/installed", "{{ _messina_config_file }}"]
  register: _messina_traces

- name: uninstall | Take it off the host
  when: _messina_traces.results | map(attribute='stat.exists') is any
  vars:
    _messina_is_confirmed: "{{ uninstall_confirm | default('') == messina_cluster_name }}"
    # A runtime that lacks its record, on a host with no settings, is all that an earlier run left.
    _messina_is_installed: "{{ _messina_traces.results[1:] | map(attribute='stat.exists') is any }}"
  block:
    - name: uninstall | Make the plan
      when: _messina_is_installed
      block:
        - name: uninstall | Given consent, install the controller's version, which does the work
          ansible.builtin.import_tasks: runtime.yml
          vars:
            _messina_only_looks: "{{ ansible_check_mode or not _messina_is_confirmed }}"
            _messina_authorities: {}

        - name: uninstall | Require that version
          ansible.builtin.assert:
            that: _messina_runtime_ready
            fail_msg: This host's copy of Messina differs from the controller's. Run messina.stack.site first, or confirm without a plan.
            quiet: true

        - name: uninstall | See what the host has
          messina.stack.host_uninstall:
          register: _messina_uninstalling
          check_mode: true
          changed_when: ansible_check_mode
          vars:
            ansible_python_interpreter: "{{ _messina_python }}"

        - name: uninstall | Show the plan
          ansible.builtin.debug:
            msg: "{{ _messina_uninstalling.plan }}"

    - name: uninstall | Require the cluster's name
      ansible.builtin.assert:
        that: ansible_check_mode or _messina_is_confirmed
        fail_msg: Nothing was removed. To carry out that plan, add -e uninstall_confirm={{ messina_cluster_name }}.
        quiet: true

    - name: uninstall | Remove the services, jobs, settings and users
      messina.stack.host_uninstall:
      when: _messina_is_installed and not ansible_check_mode
      vars:
        ansible_python_interpreter: "{{ _messina_python }}"

    # Its record first, so that no later run takes half a runtime for a whole one.
    - name: uninstall | Remove the runtime
      ansible.builtin.file:
        path: "{{ item }}"
        state: absent
      loop: ["{{ _messina_venv }}/installed", "{{ _messina_venv }}"]
      diff: false

    - name: uninstall | Remove its directory, unless a server's jars are in it
      ansible.builtin.command:
        argv: [rmdir, --ignore-fail-on-non-empty, "{{ _messina_venv | dirname }}"]
      changed_when: false
