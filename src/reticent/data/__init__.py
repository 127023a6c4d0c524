"""Files to a Dataset, and a Dataset to shards of users."""
