"""Changing a policy in memory: drafts, documents, differences, impact and plans."""
