---
# Debian 12 stops at Java 17, and Debian 13 starts at 21.
_messina_java_version: "{{ 17 if _messina_system == 'Debian 12' else 21 }}"
_messina_java_package: openjdk-{{ _messina_java_version }}-jre-headless
_messina_debian_architecture: "{{ 'arm64' if ansible_facts['architecture'] == 'aarch64' else 'amd64' }}"
_messina_java: /usr/lib/jvm/java-{{ _messina_java_version }}-openjdk-{{ _messina_debian_architecture }}/bin/java

# role_path depends on which role's task reads it, but its parent does not.
_messina_roles: "{{ role_path | dirname }}"
_messina_bundles: /opt/messina/bundles
