"""Attack data, models and releases, and report what they give away."""
