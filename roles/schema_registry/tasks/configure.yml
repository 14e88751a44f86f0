---
- name: configure | Keep its certificate
  ansible.builtin.import_role:
    name: messina.stack.messina
    tasks_from: certificate
  vars:
    _messina_holder: { name: schema-registry, group: schema-registry }

- name: configure | Create the directory of settings
  ansible.builtin.file:
    path: /etc/schema-registry
    state: directory
    group: schema-registry
    mode: "0750"

# Apart from the settings, so that a diff of those shows no password.
- name: configure | Write the passwords
  ansible.builtin.copy:
    content: "{{ _schema_registry_secrets[item] }}"
    dest: /etc/schema-registry/{{ item }}
    group: schema-registry
    mode: "0640"
  loop: "{{ _schema_registry_secrets | list }}"
  diff: false

- name: configure | Write the settings
  ansible.builtin.template:
    src: "{{ _messina_roles }}/messina/templates/java.properties.j2"
    dest: /etc/schema-registry/application.properties
    group: schema-registry
    mode: "0640"
  vars:
    _messina_properties: "{{ _schema_registry_defaults | combine(schema_registry_settings) }}"

- name: configure | Write the unit
  ansible.builtin.template:
    src: "{{ _messina_roles }}/messina/templates/java.service.j2"
    dest: /etc/systemd/system/schema-registry.service
    mode: "0644"
  vars:
    _messina_unit: "{{ _schema_registry_unit }}"
