"""Datasets, catalogues and shards of users."""
