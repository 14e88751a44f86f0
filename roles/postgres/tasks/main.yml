---
- name: Check the host
  ansible.builtin.import_tasks: preflight.yml

- name: Install PostgreSQL
  ansible.builtin.import_tasks: install.yml

- name: Manage the cluster
  # There is none only in a check of a host that lacks the packages.
  when: _postgres_clusters.matched > 0
  block:
    - name: Configure the server
      ansible.builtin.import_tasks: configure.yml

    - name: Run the server
      ansible.builtin.import_tasks: run.yml

    - name: Create the databases and logins
      ansible.builtin.import_tasks: databases.yml
      when: _postgres_answers
