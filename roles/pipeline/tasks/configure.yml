---
- name: configure | Write the host's configuration
  ansible.builtin.import_role:
    name: messina.stack.messina
    tasks_from: config

- name: configure | Write the units
  ansible.builtin.template:
    src: messina.service.j2
    dest: /etc/systemd/system/messina-{{ item }}.service
    mode: "0644"
  loop: "{{ _pipeline_services | list }}"
