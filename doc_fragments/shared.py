"""The documentation that several modules share."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
attributes:
  check_mode:
    description: Predicts the result without changing anything.
    support: full
  diff_mode:
    description: Shows what changes.
    support: full
"""

    WITHOUT_DIFF = r"""
options: {}
attributes:
  check_mode:
    description: Predicts the result without changing anything.
    support: full
  diff_mode:
    description: Shows what changes.
    support: none
"""

    CONFIG = r"""
options:
  config:
    description: The host's configuration file.
    type: path
    default: /etc/messina/messina.yml
"""

    KAFKA = r"""
options:
  kafka:
    description: How to reach Kafka, as in the configuration file.
    type: dict
    required: true
    suboptions:
      client: {description: The settings of librdkafka., type: dict, required: true}
      password: {description: Becomes C(sasl.password)., type: str}
      prefix: {description: What the pipeline's own names begin with., type: str}
"""

    SCYLLA = r"""
options:
  scylla:
    description: How to reach ScyllaDB, as in the configuration file.
    type: dict
    required: true
    suboptions:
      hosts: {description: Names or addresses of nodes., type: list, elements: str, required: true}
      port: {description: The CQL port., type: int, default: 9042}
      user: {description: The role to log in as., type: str}
      password: {description: Its password., type: str}
      ca: {description: A CA file on the host to trust in place of the system's., type: path}
      tls: {description: False sends the password as plain text., type: bool}
      addresses: {description: Where each node is reached if not at its own address., type: dict}
      client_certificate: {description: A certificate to present as PEM text., type: str}
      client_key: {description: Its key as PEM text., type: str}
      check_hostname: {description: False accepts a certificate for any address., type: bool}
      server_name: {description: The name that every node's certificate must have., type: str}
      cql_only: {description: True if Messina is on none of the nodes., type: bool}
      local_datacenter: {description: The datacenter to send requests to., type: str}
"""

    CQL_FILES = r"""
options:
  files:
    description: The CQL files, in order.
    type: list
    elements: dict
    required: true
    suboptions:
      path: {description: The file's name. It is not read., type: str, required: true}
      content: {description: The file's text., type: str, required: true}
"""

    REPLICATION = r"""
options:
  postgres:
    description: How to reach PostgreSQL as the role that is to own the tables.
    type: dict
    required: true
    suboptions:
      dsn: {description: A connection string without the password., type: str, required: true}
      password: {description: The password., type: str}
      hash_key: {description: The value of C(messina_hash_key)., type: str}
  tables:
    description: The tables, as in C(messina_tables).
    type: list
    elements: dict
    required: true
  capture:
    description: The configuration's C(capture) section.
    type: dict
    default: {}
  kafka_prefix:
    description: What the names of topics and groups begin with.
    type: str
    default: ""
"""
