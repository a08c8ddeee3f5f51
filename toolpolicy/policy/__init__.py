"""The policy and its meaning. No I/O, SQL or Flask."""
