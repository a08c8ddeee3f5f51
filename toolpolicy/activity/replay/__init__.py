"""What a change to the policy would have done to the recorded calls."""
