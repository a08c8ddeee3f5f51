"""The policy in SQLite or Postgres: reading it, the one write path, and history."""
