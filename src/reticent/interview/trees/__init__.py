"""Interview trees (Sun, Li and Zha 2017) and the trees that they are compared with."""
