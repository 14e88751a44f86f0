---
# For the modules that need no password: each is only marked as given, even under a misspelt key.
_messina_readers: >-
  {%- set shown = [] -%}
  {%- for reader in messina_readers -%}
  {%- set hidden = reader.items() | selectattr(1) | map('first')
        | reject('in', ['name', 'tables', 'clients', 'schema', 'connections']) -%}
  {%- set _ = shown.append(reader | combine(dict(hidden | product(['a secret that is not shown'])))) -%}
  {%- endfor -%}
  {{ shown }}
