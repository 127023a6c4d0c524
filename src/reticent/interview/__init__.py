"""Interview methods, sessions and the model file."""
