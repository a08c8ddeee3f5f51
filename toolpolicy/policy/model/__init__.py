"""What a policy is: the records, the run context and the compiled catalog."""
