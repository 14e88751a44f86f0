---
- name: remove | Take a node out of the ring, from one of its peers # noqa: run-once[task]
  run_once: true
  vars:
    ansible_python_interpreter: "{{ _messina_python }}"
    _scylla_is_dead: "{{ leaving_is_dead | default(false) | bool }}"
  module_defaults:
    messina.stack.node_membership:
      scylla: "{{ _messina_scylla_admin | combine({'hosts': [messina_address]}) }}"
      api_url: "{{ _messina_node.api_url | default(omit) }}"
  block:
    - name: remove | Refuse a cluster that something else manages
      ansible.builtin.assert:
        that: scylla_managed | bool
        fail_msg: Messina does not manage these nodes. Remove the node with the tool that manages the cluster.
        quiet: true

    - name: remove | Ask whether the cluster can do without it
      messina.stack.node_membership:
        step: check
        address: "{{ _messina_addresses[leaving_host] }}"
        dead: "{{ _scylla_is_dead }}"
      register: _scylla_leaver

    # Detached, so that losing the controller does not stop it.
    - name: remove | Hand its rows to the others
      messina.stack.node_membership:
        step: "{{ 'remove_dead' if _scylla_is_dead else 'decommission' }}"
        host_id: "{{ _scylla_leaver.host_id }}"
      delegate_to: "{{ inventory_hostname if _scylla_is_dead else leaving_host }}"
      async: "{{ 0 if ansible_check_mode else _scylla_longest_seconds }}"
      poll: 5
      when: _scylla_leaver.host_id is truthy

- name: remove | Retire the host, and keep its data # noqa: run-once[task]
  run_once: true
  delegate_to: "{{ leaving_host }}"
  when: not leaving_is_dead | default(false) | bool
  block:
    - name: remove | Mark the node as gone
      ansible.builtin.copy:
        content: "{{ {'version': 1, 'left': _scylla_cluster_name} | to_json }}"
        dest: /etc/scylla/messina-node.json
        mode: "0644"

    - name: remove | Remove its cron jobs
      ansible.builtin.file:
        path: /etc/cron.d/{{ item }}
        state: absent
      loop: [messina-backup, messina-drill]

    - name: remove | Stop its services for good
      ansible.builtin.systemd_service:
        name: "{{ item }}"
        state: stopped
        enabled: false
      loop: "{{ ['messina-node-repair.timer', 'scylla-server'] + (['messina-agent'] if _messina_has_backup else []) }}"

- name: remove | Say what is left to do # noqa: run-once[task]
  ansible.builtin.debug:
    msg: Take {{ leaving_host }} out of the inventory, and run messina.stack.site.
  run_once: true
