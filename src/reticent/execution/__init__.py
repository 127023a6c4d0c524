"""Map over shards of users, then add."""
