---
- name: schedule | Reconcile every table
  ansible.builtin.import_role:
    name: messina.stack.messina
    tasks_from: timer
  vars:
    _messina_timer:
      name: messina-reconcile
      calendar: "{{ pipeline_reconcile_schedule }}"
      service: "{{ _messina_roles }}/pipeline/templates/reconcile.service.j2"
      options: "{{ '--repair --scheduled' if pipeline_reconcile_repair | bool else '' }}"

- name: schedule | Repair what the vendor's connector drops
  ansible.builtin.import_role:
    name: messina.stack.messina
    tasks_from: timer
  vars:
    _messina_timer:
      name: messina-repair-sources
      calendar: "{{ pipeline_connector_repair_schedule if _messina_has_sources else '' }}"
      service: "{{ _messina_roles }}/pipeline/templates/reconcile.service.j2"
      options: --repair {{ '--max-delete %d%%' | format(pipeline_connector_delete_percent) if pipeline_connector_delete_percent is defined else '' }}
      tables: "{{ _messina_sourced_tables }}"
  tags: [tables]

- name: schedule | Verify every table's history, from one host
  ansible.builtin.import_role:
    name: messina.stack.messina
    tasks_from: timer
  vars:
    _messina_timer:
      name: messina-verify-history
      calendar: "{{ pipeline_verify_schedule if inventory_hostname == messina_pipeline_hosts | first else '' }}"
      service: "{{ _messina_roles }}/pipeline/templates/verify.service.j2"
