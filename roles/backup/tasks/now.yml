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
      register: _backup_job
      async: 604800
      poll: 0
      run_once: true
      changed_when: false # its result tells
      when: not ansible_check_mode

    - name: now | Show the progress # noqa: run-once[task]
      messina.stack.run_progress:
        results_file: "{{ _backup_job.results_file }}"
        known: "{{ _backup_news.progress | default('') }}"
      register: _backup_news
      loop: "{{ range(0 if ansible_check_mode else 20000) | list }}"
      loop_control:
        label: "{{ _backup_news.progress | default('') or 'Starting' }}"
        break_when: _backup_news.ended | default(true)
      failed_when: false # the upload's own result says whether it went well
      run_once: true

    - name: now | Take the upload's result # noqa: run-once[task]
      ansible.builtin.async_status:
        jid: "{{ _backup_job.ansible_job_id }}"
      register: _backup_upload
      until: _backup_upload is finished
      retries: 60480
      delay: 10
      run_once: true
      when: not ansible_check_mode

    - name: now | Clear this node's old snapshots
      messina.stack.snapshot_retention:

    - name: now | Show the backup # noqa: run-once[task]
      ansible.builtin.debug:
        msg: "{{ {'would_back_up': _backup_snapshot.tables} if ansible_check_mode else _backup_upload.backup }}"
      run_once: true
