---
pipeline_sink_settings: {}
