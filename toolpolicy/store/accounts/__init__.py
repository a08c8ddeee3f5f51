"""Users, their sign-ins, and API tokens."""
