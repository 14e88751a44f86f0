---
# Give every service a new key and certificate, and apply the inventory's passwords:
#
#   ansible-playbook messina.stack.rotate -i INVENTORY
- name: Converge everything, with new certificates
  ansible.builtin.import_playbook: site.yml
  vars:
    _messina_renews_certificates: true
