"""The rules: the document, the run context, the gates and what a change does. No I/O."""
