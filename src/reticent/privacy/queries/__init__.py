"""COUNT, SUM and AVG over users, and the filters that choose them."""
