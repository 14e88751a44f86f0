---
- name: repository | Look for the repository's key
  ansible.builtin.stat:
    path: "{{ _scylla_key_file }}"
    get_checksum: false
  register: _scylla_key
  changed_when: ansible_check_mode and not _scylla_key.stat.exists

# By the time of an upgrade, the key may have been extended or replaced.
- name: repository | Trust the repository's key
  when: (_scylla_upgrades | default(false) or not _scylla_key.stat.exists) and not ansible_check_mode
  block:
    - name: repository | Fetch the key on the controller
      ansible.builtin.uri:
        url: "{{ scylla_repository_key_url }}"
        return_content: true
        timeout: 60
      register: _scylla_fetched_key
      failed_when: "'BEGIN PGP PUBLIC KEY BLOCK' not in _scylla_fetched_key.content | default('')"
      delegate_to: localhost
      vars:
        ansible_become: false
        ansible_python_interpreter: "{{ ansible_playbook_python }}"

    - name: repository | Push the key
      ansible.builtin.copy:
        content: "{{ _scylla_fetched_key.content }}"
        dest: "{{ _scylla_key_file }}"
        mode: "0644"
      diff: false

- name: repository | Add the repository and pin the release
  ansible.builtin.template:
    src: "{{ item | basename }}.j2"
    dest: "{{ item }}"
    mode: "0644"
  loop: [/etc/apt/sources.list.d/scylla.list, /etc/apt/preferences.d/scylla.pref]
