---
# Nothing here contacts a host. A play's own pattern would pass over a misspelt name.
- name: uninstall_hosts | Choose the hosts that were named
  vars:
    _messina_named: "{{ [uninstall_hosts | default([])] | flatten | map('string') | map('split', ',') | flatten | map('trim') | select }}"
    _messina_chosen: "{{ ansible_play_hosts if _messina_named == ['all'] else _messina_named }}"
  block:
    - name: uninstall_hosts | Require hosts of the inventory # noqa: run-once[task]
      ansible.builtin.assert:
        that: _messina_chosen | length > 0 and _messina_chosen is subset(ansible_play_hosts)
        fail_msg: Set uninstall_hosts to all, or to some of {{ ansible_play_hosts | join(',') }}.
        quiet: true
      run_once: true

    - name: uninstall_hosts | Hand them to the next play
      ansible.builtin.group_by:
        key: _messina_uninstalled
      changed_when: false
      when: inventory_hostname in _messina_chosen
