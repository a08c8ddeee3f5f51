"""The public answers, and the one place where a request becomes one. No I/O."""
