"""What is kept of a decision, and what can be worked out from many of them."""
