---
# The tests provision a lab for themselves with the first release, and upgrade it.
scenario:
  name: first_release
  test_sequence: [verify]
