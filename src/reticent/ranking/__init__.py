"""From what a person gave to their picks, and search over titles."""
