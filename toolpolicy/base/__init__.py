"""What every layer uses: errors, the wording of messages, reading YAML and JSON, and field types."""
