---
- name: export | Write them on the controller # noqa: run-once[task]
  run_once: true
  delegate_to: localhost
  vars:
    ansible_become: false
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    _monitoring_exports:
      scrape.yml: "{{ {'scrape_configs': _monitoring_scrape_configs} | to_nice_yaml(indent=2) }}"
      rules.yml: "{{ _monitoring_rules }}"
      alerts.html: "{{ _monitoring_runbook }}"
      dashboard.json: "{{ lookup('ansible.builtin.file', _messina_roles ~ '/monitoring/files/dashboard.json', rstrip=false) }}"
      ca.pem: "{{ messina_ca_certificate }}"
      password: "{{ messina_monitoring_password }}"
  block:
    - name: export | Create the directory
      ansible.builtin.file:
        path: "{{ messina_monitoring_files }}"
        state: directory
        mode: u+rwx

    - name: export | Write the files
      ansible.builtin.copy:
        content: "{{ _monitoring_exports[item] }}"
        dest: "{{ messina_monitoring_files }}/{{ item }}"
        mode: "{{ '0600' if item == 'password' else '0644' }}"
      loop: [scrape.yml, rules.yml, alerts.html, dashboard.json, ca.pem, password]
      diff: false
