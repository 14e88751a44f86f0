---
# For controllers that have ansible-core alone. The Python package brings both.
collections:
  - name: community.general
    version: ">=11.0.0"
  - name: community.postgresql
    version: ">=4.0.0"
