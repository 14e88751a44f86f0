---
# For this group alone, so that Messina installs ScyllaDB on any drill hosts.
scylla_managed: false
