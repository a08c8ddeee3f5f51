"""The hook that coding agents run before each tool call."""
