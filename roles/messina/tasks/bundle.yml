---
# Unpack the artefacts that `_messina_bundle_lock` lists into `_messina_bundle_directory`.
# Name the directory NAME-HASH after the lock, so that a running service keeps its old files.
- name: bundle | Look for {{ _messina_bundle_directory | basename }}
  ansible.builtin.stat:
    path: "{{ _messina_bundle_directory }}/.complete"
    get_checksum: false
  register: _messina_bundle_found
  changed_when: ansible_check_mode and not _messina_bundle_found.stat.exists

- name: bundle | Install it
  when: not (_messina_bundle_found.stat.exists or ansible_check_mode)
  block:
    - name: bundle | Fetch it on the controller
      messina.stack.artifact_bundle:
        lock: "{{ _messina_bundle_lock }}"
        machine: "{{ ansible_facts['architecture'] }}"
      register: _messina_bundle_fetched
      delegate_to: localhost
      vars:
        ansible_become: false
        ansible_python_interpreter: "{{ ansible_playbook_python }}"

    - name: bundle | Create its directory
      ansible.builtin.file:
        path: "{{ _messina_bundle_directory }}"
        state: directory
        mode: "0755"

    - name: bundle | Push it
      ansible.builtin.copy:
        src: "{{ _messina_bundle_fetched.path }}"
        dest: "{{ _messina_bundle_directory }}/.archive"
        mode: "0600"
      diff: false

    # The unarchive module would decompress it three times.
    - name: bundle | Unpack it # noqa: command-instead-of-module
      ansible.builtin.shell:
        cmd: >-
          umask 022 && tar --extract --file .archive --no-same-owner --no-same-permissions
          && rm .archive && sync --file-system . && touch .complete
        chdir: "{{ _messina_bundle_directory }}"
        creates: .complete
