---
- name: install | Look for a C compiler
  ansible.builtin.command:
    argv: [test, -x, /usr/bin/cc, -a, -f, /usr/include/string.h]
  register: _pipeline_compiler
  changed_when: false
  failed_when: false
  check_mode: false

- name: install | Install one, for the inner loops of scans
  ansible.builtin.apt:
    name: [gcc, libc6-dev, libxxhash0]
    install_recommends: false
    fail_on_autoremove: true
    update_cache: true
    lock_timeout: 300
  timeout: 900
  when: _pipeline_compiler.rc != 0 and not ansible_check_mode
