---
# Modules import the runtime, so it has to match the controller whichever tags are chosen.
- name: Install the runtime, once in a run
  ansible.builtin.include_tasks:
    file: runtime.yml
    apply:
      tags: [always]
  when: _messina_runtime_id is not defined and not _messina_is_current
  tags: [always]
