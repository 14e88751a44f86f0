---
- name: node | Check the request # noqa: run-once[task]
  ansible.builtin.import_tasks: refuse.yml
  run_once: true
  vars:
    _recovery_refusals: "{{ _recovery_own + _recovery_needs }}"
    _recovery_own:
      - applies: "{{ recovery_node | default('') not in messina_scylla_hosts }}"
        why: Set recovery_node to one of {{ messina_scylla_hosts | join(', ') }}.
      - applies: "{{ messina_scylla_hosts | length == 1 }}"
        why: The only node has no peers. Run messina.stack.recovery.table, or messina.stack.recovery.cluster if the node's disk is gone.
      - applies: "{{ not scylla_managed | default(true) | bool }}"
        why: Messina does not manage these nodes. Replace this node by the vendor's procedure.
      - applies: "{{ not ansible_check_mode and recovery_confirm | default('') != messina_cluster_name }}"
        why: This stops the node and empties it. Set recovery_confirm to {{ messina_cluster_name }}.

- name: node | See which release each node has
  ansible.builtin.import_role:
    name: messina.stack.scylla
    tasks_from: installed

- name: node | Take the node out
  when: inventory_hostname == recovery_node
  vars:
    _recovery_peer: "{{ messina_scylla_hosts | reject('==', recovery_node) | first }}"
  module_defaults:
    messina.stack.node_replacement:
      address: "{{ _messina_addresses[recovery_node] }}"
      keep_files: "{{ recovery_keep_files | default(true) }}"
  block:
    - name: node | Write the host's configuration, which a new machine lacks
      ansible.builtin.import_role:
        name: messina.stack.messina
        tasks_from: config

    - name: node | Ask a peer whether the cluster can do without it
      messina.stack.node_replacement:
        step: check
      register: _recovery_checked
      delegate_to: "{{ _recovery_peer }}"
      vars:
        ansible_python_interpreter: "{{ _messina_python }}"

    - name: node | Check that it could join again once it is empty
      ansible.builtin.import_role:
        name: messina.stack.scylla
        tasks_from: preflight
      vars:
        _scylla_has_data: false

    - name: node | Measure its files
      messina.stack.node_replacement:
        step: measure
      register: _recovery_measured
      vars:
        ansible_python_interpreter: "{{ _messina_python }}"

    - name: node | Note whom it replaces
      ansible.builtin.set_fact:
        _recovery_host_id: "{{ _recovery_measured.host_id or _recovery_checked.host_id }}"

    - name: node | Show the plan
      ansible.builtin.debug:
        msg:
          - >-
            Stop {{ recovery_node }}, and {{ ('set its {:,} bytes aside' if recovery_keep_files | default(true) | bool
            else 'DELETE its {:,} bytes and its snapshots').format(_recovery_measured.bytes) }}.
          - Start it in the place of {{ _recovery_host_id }}, with the rows that its peers hold.
          - Repair every table. No table is rolled back.

    - name: node | Stop it, and set its files aside
      messina.stack.node_replacement:
        step: set_aside
        host_id: "{{ _recovery_host_id }}"
      register: _recovery_aside
      vars:
        ansible_python_interpreter: "{{ _messina_python }}"

    - name: node | Wait for its peers to miss it
      messina.stack.node_replacement:
        step: await_down
      delegate_to: "{{ _recovery_peer }}"
      when: not _recovery_measured.host_id # or it may be up again by now
      vars:
        ansible_python_interpreter: "{{ _messina_python }}"

    - name: node | Go on with this node
      ansible.builtin.group_by:
        key: _recovery_replaced
      changed_when: false
      when: not ansible_check_mode
