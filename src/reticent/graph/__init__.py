"""Hammocks, domains, straddlers and neighbour recommenders."""
