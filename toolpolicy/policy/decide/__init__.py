"""What a policy says about a run: gates, reasons, warnings, contracts and lint."""
