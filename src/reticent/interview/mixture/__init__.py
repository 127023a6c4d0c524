"""The default interview: a posterior over prototypes, and a Gaussian within each."""
