---
argument_specs:
  main:
    short_description: Run Apicurio Registry
    description:
      - It keeps its schemas in PostgreSQL, enforces BACKWARD compatibility and requires a login.
    options:
      schema_registry_heap:
        description: The Java heap. By default, V(1g) in production and V(256m) in development.
        type: str
      schema_registry_java_options:
        description: Further arguments for Java. The default depends on C(messina_profile).
        type: list
        elements: str
      schema_registry_settings:
        description: Apicurio's and Quarkus's settings, merged over the role's. A null value removes one.
        type: dict
        default: {}
