"""The gRPC protocol, and a driver in another process."""
