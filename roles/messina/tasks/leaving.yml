---
- name: leaving | Require the cluster's name, and a host of the group {{ _messina_leaves }}
  ansible.builtin.assert:
    that:
      - leaving_host | default('') in _messina_groups[_messina_leaves]
      - ansible_check_mode or leaving_confirm | default('') == messina_cluster_name
    fail_msg: >-
      Set leaving_host to one of {{ _messina_groups[_messina_leaves] | join(', ') }}, and leaving_confirm to {{ messina_cluster_name }}.
    quiet: true

- name: leaving | Require a host that stays
  ansible.builtin.assert:
    that: ansible_play_hosts | reject('==', leaving_host) | length > 0
    fail_msg: The hosts that stay do the work, so the last host cannot leave, and --limit must include a host that stays.
    quiet: true
