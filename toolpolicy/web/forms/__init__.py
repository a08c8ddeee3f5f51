"""The admin's forms. Each reads and writes a document; the write path does the validating."""
