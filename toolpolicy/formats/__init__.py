"""Other people's tool formats, in and out. No I/O."""
