---
- name: now | Back up and clear old snapshots
  when: _messina_runtime_ready
  vars:
    ansible_python_interpreter: "{{ _messina_python }}"
  block:
    - name: now | Snapshot every node # noqa: run-once[task]
      messina.stack.scylla_snapshot:
      register: _backup_snapshot
      run_once: true

    # With async it runs detached on the node, so losing the controller does not stop it.
    - name: now | Upload the snapshots # noqa: run-once[task]
      messina.stack.snapshot_sync:
        id: "{{ _backup_snapshot.id }}"
      register: _backup_upload
      async: 604800
      poll: 2
      run_once: true
      when: not ansible_check_mode

    - name: now | Clear this node's old snapshots
      messina.stack.snapshot_retention:

    - name: now | Show the backup # noqa: run-once[task]
      ansible.builtin.debug:
        msg: "{{ {'would_back_up': _backup_snapshot.tables} if ansible_check_mode else _backup_upload.backup }}"
      run_once: true
