"""The admin and the HTTP API."""
