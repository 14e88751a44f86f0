---
# One question in the place of the many that converging a host asks. `_messina_jobs` run `messina` there.
- name: current | See whether the host needs more than the list
  ansible.builtin.command:
    argv: >-
      {{ ['sh', '-c', lookup('ansible.builtin.file', 'is_current.sh'), 'is_current', lookup('ansible.builtin.file', 'compare_inputs.sh'),
          lookup('ansible.builtin.pipe', ansible_playbook_python | quote ~ ' -c ' ~ _messina_print_id | quote), _messina_jobs | join(' ')]
         + _messina_job_inputs.files }}
    expand_argument_vars: false
  environment:
    MORE: "{{ _messina_job_inputs.digest }}"
    CONFIG: "{{ _messina_config_file }}"
  vars:
    _messina_print_id: from messina.provision.artifacts.runtime import build_wheel; print(build_wheel().parent.name)
  register: _messina_currency
  changed_when: false
  failed_when: _messina_currency.rc not in [0, 3]
  check_mode: false
