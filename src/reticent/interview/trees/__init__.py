"""Interview trees (Sun, Li and Zha 2017) and the trees that they are compared with."""

from reticent.interview.trees.config import TreeConfig
from reticent.interview.trees.training import PenalizedTreeTrainer, fit_tree
from reticent.interview.trees.tree import Tree

# The names of `interviewer.Implementation`
Config = TreeConfig
fit = fit_tree
load = Tree
PenalizedTrainer = PenalizedTreeTrainer
