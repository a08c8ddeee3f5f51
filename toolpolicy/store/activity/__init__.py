"""The record of what runtimes asked, in the database."""
