"""What a resolver returns. No I/O."""
