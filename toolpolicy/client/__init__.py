"""The library: the resolvers that runtimes use, on a database or a server, and the `Store`."""
