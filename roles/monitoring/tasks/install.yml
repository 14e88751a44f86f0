---
- name: install | Create the users
  ansible.builtin.user:
    name: "{{ item }}"
    system: true
    home: /nonexistent
    create_home: false
    shell: /usr/sbin/nologin
  loop: "{{ _monitoring_units.values() | map(attribute='user') }}"
  register: _monitoring_users

- name: install | Look for the programs
  ansible.builtin.find:
    paths: "{{ ['/usr/bin'] + ([_monitoring_scyllas_exporter | dirname] if _messina_is_node else []) }}"
    patterns: [prometheus*, "{{ _monitoring_scyllas_exporter | basename }}"]
  register: _monitoring_found

- name: install | Note what is missing
  ansible.builtin.set_fact:
    _monitoring_missing: "{{ _monitoring_packages | reject('in', _monitoring_found.files | map(attribute='path') | map('basename')) }}"
    # Only in a check, where nothing that follows has its users or its validators.
    _monitoring_is_blank: "{{ ansible_check_mode and _monitoring_users is changed }}"

- name: install | Install it
  when: _monitoring_missing | length > 0
  block:
    - name: install | Mask the packages' own units, which would listen without a login
      ansible.builtin.file:
        src: /dev/null
        dest: /etc/systemd/system/{{ item }}.service
        state: link
        follow: false
      loop: "{{ _monitoring_missing }}"

    - name: install | Install the packages
      ansible.builtin.apt:
        name: "{{ _monitoring_missing }}"
        install_recommends: false
        fail_on_autoremove: true
        update_cache: true
        lock_timeout: 300
      timeout: 900
      when: not ansible_check_mode
