"""What callers can do. Each use case is a function of a `Service`, a `Caller` and a request."""
