"""The jobs that users run, each from a Dataset to a typed result."""
