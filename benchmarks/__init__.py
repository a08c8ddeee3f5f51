"""`make bench`: toolpolicy beside general policy engines. docs/performance.md has the method."""
