---
- name: databases | Work as the superuser, over the local socket
  become: true
  become_user: postgres
  vars:
    ansible_python_interpreter: "{{ _messina_python }}"
    ansible_remote_tmp: /var/tmp
  block:
    - name: databases | Create the logins
      community.postgresql.postgresql_user:
        login_db: postgres
        login_unix_socket: /run/postgresql
        name: "{{ item }}"
        password: "{{ _postgres_passwords[item] }}"
        role_attr_flags: LOGIN
        # Kafka's offsets move on once the sink's commit returns.
        configuration: "{{ {'synchronous_commit': 'on'} if item == 'messina_sink' else {} }}"
      loop: "{{ _postgres_passwords | list }}"

    - name: databases | Create the readers' logins, and lock those that have left
      messina.stack.reader_logins:
        readers: "{{ messina_readers }}"

    - name: databases | Create the databases
      community.postgresql.postgresql_db:
        login_unix_socket: /run/postgresql
        name: "{{ item.key }}"
        owner: "{{ item.value }}"
        encoding: UTF8
        template: template0
      loop: "{{ _postgres_owners | dict2items }}"
      loop_control:
        label: "{{ item.key }}"
      register: _postgres_databases

    - name: databases | Open them to their owners and the sink alone
      community.postgresql.postgresql_privs:
        login_db: postgres
        login_unix_socket: /run/postgresql
        type: database
        objs: "{{ item.databases }}"
        roles: "{{ item.role }}"
        privs: CONNECT
        state: "{{ item.state }}"
        fail_on_role: "{{ not ansible_check_mode }}"
      loop:
        - { role: messina_sink, databases: messina, state: present }
        - { role: PUBLIC, databases: "{{ _postgres_owners | join(',') }}", state: absent }
      loop_control:
        label: "{{ item.role }}"
      when: not (ansible_check_mode and _postgres_databases is changed)
