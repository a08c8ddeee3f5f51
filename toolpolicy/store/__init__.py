"""Everything that is kept in SQLite or Postgres. `reader.py` reads the policy, and `write.py` changes it."""
