"""The policy's history: recording a revision, and finding it again."""
