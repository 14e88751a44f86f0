---
- name: java | Look for the distribution's Java
  ansible.builtin.stat:
    path: "{{ _messina_java }}"
    get_checksum: false
  register: _messina_java_found
  changed_when: ansible_check_mode and not _messina_java_found.stat.exists

# A check cannot refresh apt's lists, and would not find the package on a blank host.
- name: java | Install it
  ansible.builtin.apt:
    name: "{{ _messina_java_package }}"
    install_recommends: false
    fail_on_autoremove: true
    update_cache: true
  timeout: 900
  when: not (_messina_java_found.stat.exists or ansible_check_mode)
