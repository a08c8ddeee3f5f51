"""The live importer and the gateway. They need the `mcp` extra."""
