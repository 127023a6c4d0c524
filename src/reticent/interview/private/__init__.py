"""Training with `epsilon`. `training` has the outline, and only `steps` sums real users."""
