---
- name: install | Install cron
  ansible.builtin.apt:
    name: cron
    install_recommends: false
    fail_on_autoremove: true
  when: _messina_is_debian

- name: install | Run cron
  ansible.builtin.systemd_service:
    name: cron
    state: started
    enabled: true
  register: _backup_cron
  failed_when: _backup_cron is failed and not ansible_check_mode
  when: _messina_is_debian and _backup_has_systemd

- name: install | Require a cron that is running
  when: not (_messina_is_debian and _backup_has_systemd)
  block:
    - name: install | Look for it
      ansible.builtin.command:
        argv: [sh, -c, "test -d /etc/cron.d && grep -qsxE 'crond?' /proc/[0-9]*/comm"]
      register: _backup_cron_found
      changed_when: false
      failed_when: false
      check_mode: false

    - name: install | Refuse a host without one
      ansible.builtin.assert:
        that: _backup_cron_found.rc == 0
        fail_msg: No cron is running here, or there is no /etc/cron.d. Install and start a cron daemon, such as cronie.
        quiet: true

- name: install | Create the agent's user
  ansible.builtin.user:
    name: messina-agent
    system: true
    home: /nonexistent
    create_home: false
    shell: /usr/sbin/nologin
  when: _backup_has_systemd
