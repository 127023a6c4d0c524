"""Metrics, intervals and the retrained attribute attackers."""
