"""Safer releases, the straddler guard and private statistics."""
