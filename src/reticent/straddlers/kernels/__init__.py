"""Compiled loops on the graph of users and items."""
