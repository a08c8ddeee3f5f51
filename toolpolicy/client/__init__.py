"""The resolvers that runtimes use."""
