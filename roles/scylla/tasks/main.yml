---
- name: Manage the node
  when: scylla_managed | bool
  # Never go on to restart a second node after the first has failed.
  any_errors_fatal: true
  block:
    - name: Check the host
      ansible.builtin.import_tasks: preflight.yml

    - name: Install ScyllaDB
      ansible.builtin.import_tasks: install.yml

    - name: Prepare the machine
      ansible.builtin.import_tasks: prepare.yml

    # ScyllaDB would wait for every seed to answer, and the others start only after this one.
    - name: Let the first seed of a new cluster start alone
      ansible.builtin.set_fact:
        _scylla_founds_the_cluster: "{{ scylla_seed_hosts | length > 1 and inventory_hostname == scylla_seed_hosts[0] and _scylla_cluster_is_new }}"

    - name: Configure the node
      ansible.builtin.import_tasks: configure.yml

    - name: Run the node
      ansible.builtin.import_tasks: run.yml

    - name: Give the first seed the other seeds
      ansible.builtin.include_tasks: founded.yml
      when: _scylla_founds_the_cluster and not ansible_check_mode

    - name: Schedule its repair
      ansible.builtin.import_tasks: repair.yml

- name: Fill the cluster, from one node
  ansible.builtin.import_tasks: cluster.yml
