"""Tables, types and events. No I/O."""
