"""Differential privacy: the ledger, noisy statistics and synthetic copies."""
