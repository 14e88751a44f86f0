---
# Take Messina's own services, jobs, runtime, settings, secrets and users off some hosts:
#
#   ansible-playbook messina.stack.uninstall -i INVENTORY -e uninstall_hosts=HOST,HOST -e uninstall_confirm=CLUSTER_NAME
#
# `uninstall_hosts=all` is every host. Without the confirmation, or with --check, it only shows the plan.
# ScyllaDB, Kafka, PostgreSQL and the bucket stay as they are. docs/uninstalling.md has the rest.
- name: Check the request
  hosts: scylla:drill:kafka:schema_registry:kafka_connect:postgres:pipeline:monitoring
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Check the shared variables # noqa: run-once[task]
      messina.stack.variables_check:
        roles: messina
      run_once: true

    - name: Choose the hosts
      ansible.builtin.import_role:
        name: messina.stack.messina
        tasks_from: uninstall_hosts

- name: Uninstall Messina
  hosts: _messina_uninstalled
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Show the plan, and carry it out
      ansible.builtin.import_role:
        name: messina.stack.messina
        tasks_from: uninstall
