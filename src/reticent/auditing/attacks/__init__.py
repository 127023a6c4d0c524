"""One module for each attack. An audit runs every module here that defines an `ATTACK`."""
