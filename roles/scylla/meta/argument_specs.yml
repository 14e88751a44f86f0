---
argument_specs:
  main:
    short_description: Run ScyllaDB nodes, create the pipeline's login and apply CQL files
    description:
      - Needs messina_scylla_admin_password, for the superuser, and messina_scylla_pipeline_password.
      - Refuses a host that has a running node, or data, that this role did not put there.
    options:
      scylla_managed:
        description: With false, the nodes are yours, and the role neither installs nor configures them.
        type: bool
        default: true
      scylla_cql_files:
        description: Files on the controller. Each statement in them is applied once, in order.
        type: list
        elements: path
        default: []
      scylla_version:
        description: A release line or a release, in quotes. It can be 6.2, or 2025.1 or later. Only messina.stack.upgrade upgrades a node.
        type: str
        default: "2026.1"
      scylla_repository_url:
        description: An apt repository with the suite C(stable). By default, the vendor's for that line.
        type: str
      scylla_repository_key_url:
        description: Where the controller fetches the repository's armoured key. By default, the vendor's key.
        type: str
      scylla_datacenter:
        description: The node's datacenter. It cannot change later.
        type: str
        default: dc1
      scylla_rack:
        description: The node's rack. It cannot change later.
        type: str
        default: rack1
      scylla_seed_hosts:
        description: Inventory names of the seeds. By default, the first three nodes.
        type: list
        elements: str
      scylla_settings:
        description: Keys of scylla.yaml, which win over the role's own.
        type: dict
        default: {}
      scylla_developer_mode:
        description: Skip the machine's tuning and the demand for XFS. By default, in the development profile.
        type: bool
      scylla_memory:
        description:
          - The node's memory, such as C(8G). By default it takes nearly all.
          - On a host with other services, and in the development profile, the default is a quarter, or what its cores need if that is more.
        type: str
        default: ""
      scylla_cpus:
        description:
          - How many cores the node uses. A node that holds tablets cannot start with fewer than it had.
          - By default it takes all. Where its memory is limited, a new node takes one for each 1280M of that, and keeps them.
        type: raw
        default: ""
      scylla_swap:
        description: Outside developer mode, give a new node that has no swap the vendor's C(/swapfile), of up to 16 GB.
        type: bool
        default: true
      scylla_disks_to_format:
        description:
          - Devices to erase and mount as XFS on /var/lib/scylla, before a node's first start.
          - Outside developer mode, that directory must be on XFS, this way or yours.
        type: list
        elements: str
        default: []
      scylla_start_timeout:
        description: How many seconds a living node may take to serve CQL. A dead one fails the run at once.
        type: int
        default: 14400
      scylla_repair_schedule:
        description: When each node starts its share of a repair, within 12 hours, as C(OnCalendar). Empty is never.
        type: str
        default: Sat 06:00
