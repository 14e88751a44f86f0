---
- name: servers | Say that alerts reach nobody
  ansible.builtin.debug:
    msg: Alerts go nowhere. Set monitoring_pagerduty_key, or monitoring_receiver.
  when: _monitoring_receiver | length == 0

- name: servers | Keep the certificate
  ansible.builtin.import_role:
    name: messina.stack.messina
    tasks_from: certificate
  vars:
    _messina_holder: { name: prometheus, group: messina-prometheus }

- name: servers | Create the directories
  ansible.builtin.file:
    path: "{{ _monitoring_directory }}/pages"
    state: directory
    mode: "0755"

# Perl is on every Debian system, and a controller may have no bcrypt.
- name: servers | Hash the password
  ansible.builtin.command:
    argv: [perl, "-0777", -ne, "print crypt($_, '{{ _monitoring_salt }}')", "{{ _monitoring_exporter.password.file }}"]
    expand_argument_vars: false
  register: _monitoring_hashed
  changed_when: false
  check_mode: false
  no_log: true

- name: servers | Write the secrets
  ansible.builtin.copy:
    content: "{{ _monitoring_secrets[item] }}"
    dest: "{{ _monitoring_directory }}/{{ item }}"
    group: messina-prometheus
    mode: "0640"
  loop: [password, web.yml]
  diff: false
  vars:
    _monitoring_secrets:
      password: "{{ messina_monitoring_password }}"
      web.yml: "{{ _monitoring_web | to_nice_yaml(indent=2) }}"

- name: servers | Write the rules
  ansible.builtin.copy:
    content: "{{ _monitoring_rules }}"
    dest: "{{ _monitoring_directory }}/rules.yml"
    mode: "0644"
    validate: promtool check rules %s

- name: servers | Write what to scrape, and the runbook
  ansible.builtin.copy:
    content: "{{ _monitoring_public[item] }}"
    dest: "{{ _monitoring_directory }}/{{ item }}"
    mode: "0644"
  loop: [prometheus.yml, ca.pem, pages/alerts.html]
  vars:
    _monitoring_public:
      prometheus.yml: "{{ _monitoring_prometheus | to_nice_yaml(indent=2) }}"
      ca.pem: "{{ messina_ca_certificate }}"
      pages/alerts.html: "{{ _monitoring_runbook }}"

- name: servers | Write where alerts go
  ansible.builtin.copy:
    content: "{{ _monitoring_routing | to_nice_yaml(indent=2) }}"
    dest: /etc/messina/alertmanager.yml
    group: messina-alertmanager
    mode: "0640"
    validate: amtool check-config %s
  diff: false
