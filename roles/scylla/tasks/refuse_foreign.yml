---
# This needs none of the role's variables, so that a play can import it before any role has run.
- name: refuse_foreign | Look for a node, and for this role's mark on it
  ansible.builtin.shell:
    cmd: |
      if [ -e "$MARK" ]; then cat "$MARK"; echo; else echo '{}'; fi
      case $(systemctl is-active scylla-server) in activ*) echo 'scylla-server is running' ;; esac
      if [ -n "$(ss -Hltn 'sport = :9042')" ]; then echo 'port 9042 is in use'; fi
      # Not -A: emptying the directory with a glob leaves the hidden lock file.
      if [ -n "$(ls /var/lib/scylla/data)" ]; then echo '/var/lib/scylla/data holds data'; fi
  environment:
    MARK: "{{ _scylla_mark | default('/etc/scylla/messina-node.json') }}"
  register: _scylla_found
  changed_when: false
  check_mode: false

- name: refuse_foreign | Refuse a node that this role did not install
  ansible.builtin.assert:
    that: _scylla_found.stdout_lines[0] != '{}' or _scylla_found.stdout_lines | length == 1
    fail_msg: >-
      {{ inventory_hostname }} has a ScyllaDB node that Messina did not install
      ({{ _scylla_found.stdout_lines[1:] | join(', ') }}), and it was left alone.
      To use it as it is, set scylla_managed: false.
    quiet: true
