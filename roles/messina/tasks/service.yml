---
# Keep the unit `_messina_service` enabled and running with the present content of its unit file
# and of `_messina_service_files`. `_messina_service_digest` may stand for more.
# A handler is forgotten when a run dies; this record is not.
# With `_messina_service_waits`, the restart is left to a later call.
- name: service | Keep a service running and up to date
  vars:
    _messina_record: /var/lib/messina-started/{{ _messina_service }}
    _messina_stale: "{{ _messina_inputs.rc == 3 and not _messina_service_waits | default(false) }}"
  block:
    - name: service | Compare its files with those it was started with
      ansible.builtin.command:
        argv: >-
          {{ ['sh', '-c', lookup('ansible.builtin.file', 'compare_inputs.sh'), 'compare_inputs',
              _messina_record, '/etc/systemd/system/' ~ _messina_service ~ '.service']
             + _messina_service_files | default([]) }}
        expand_argument_vars: false
      environment:
        MORE: "{{ _messina_service_digest | default('') }}"
      register: _messina_inputs
      changed_when: false
      failed_when: _messina_inputs.rc not in [0, 3] and not ansible_check_mode
      check_mode: false

    - name: service | Mark it as out of date
      ansible.builtin.file:
        path: "{{ _messina_record }}"
        state: absent
      when: _messina_stale
      diff: false

    - name: service | Run {{ _messina_service }}
      ansible.builtin.systemd_service:
        name: "{{ _messina_service }}"
        state: "{{ 'restarted' if _messina_stale else 'started' }}"
        enabled: true
        daemon_reload: "{{ _messina_stale }}"
      register: _messina_service_run
      when: _messina_inputs.rc in [0, 3]

    - name: service | Record what it was started with
      ansible.builtin.command:
        argv: [install, -D, --mode=0600, /dev/stdin, "{{ _messina_record }}"]
        stdin: "{{ _messina_inputs.stdout }}"
      when: _messina_stale
      changed_when: true
