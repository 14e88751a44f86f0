---
# The tests make a lab of two nodes and two brokers for themselves.
scenario:
  name: own_certificates
  test_sequence: [verify]
