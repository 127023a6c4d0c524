"""The parts of an audit: its settings, its sections, and what is made of their results."""
