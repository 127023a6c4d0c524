"""Interview trees (Sun, Li and Zha 2017) and the trees that they are compared with."""

from reticent.interview.trees.training import fit_tree
from reticent.interview.trees.tree import Tree

__all__ = ["Tree", "fit_tree"]
