"""Changes to the policy that the recorded calls give reason for."""
