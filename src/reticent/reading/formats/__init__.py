"""From the bytes of a file, a frame or a database to a `Table`. Start at `tables.open_table`."""
