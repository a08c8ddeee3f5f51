"""The policy in SQLite or Postgres: tables, the write path, history, accounts and the resolver."""
