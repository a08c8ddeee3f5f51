"""The database itself: connections, transactions, tables and the schema."""
