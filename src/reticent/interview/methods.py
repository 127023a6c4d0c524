"""Which code trains and loads each method. Imports wait, so that loading one skips the others."""

from reticent.data.cohort import Cohort
from reticent.interview.method import Interviewer, Plan
from reticent.interview.recipe import TREES


def fit_method(cohort: Cohort, plan: Plan) -> Interviewer:
    if plan.method == "mixture":
        from reticent.interview.mixture.training import fit_mixture

        return fit_mixture(cohort, plan)
    if plan.method in TREES:
        from reticent.interview.trees.training import fit_tree

        return fit_tree(cohort, plan)
    from reticent.interview.lists.training import fit_list

    return fit_list(cohort, plan)


def interviewer_class(method: str) -> type[Interviewer]:
    if method == "mixture":
        from reticent.interview.mixture.interviewer import Mixture

        return Mixture
    if method in TREES:
        from reticent.interview.trees.tree import Tree

        return Tree
    from reticent.interview.lists.fixed_list import FixedList

    return FixedList
