"""What `admit` remembers of runs: their approvals, spending, marks and stops."""
