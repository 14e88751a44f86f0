---
schema_registry_heap: "{{ '1g' if messina_profile == 'production' else '256m' }}"
schema_registry_java_options: "{{ [] if messina_profile == 'production' else ['-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1'] }}"
schema_registry_settings: {}
