---
# What every scenario shares. They need the variables that `messina-lab info --env` prints.
prerun: false
ansible:
  env:
    ANSIBLE_COLLECTIONS_PATH: ${MOLECULE_PROJECT_DIRECTORY}/collections
  executor:
    args:
      ansible_playbook:
        - --inventory=${ANSIBLE_INVENTORY}
scenario:
  test_sequence: [converge, idempotence, check, verify]
  converge_sequence: [converge]
  check_sequence: [check]
verifier:
  name: testinfra
