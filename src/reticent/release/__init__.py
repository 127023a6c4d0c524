"""A copy of the ratings that is safer to hand over."""
