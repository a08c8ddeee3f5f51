"""Keeping secrets and the text of people's files out of what is recorded or shown."""
