"""The hammock kernels against SciPy, on MovieLens 1M."""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import shortest_path
from yardstick import best_seconds, real_data

from reticent.straddlers.graphs import ExactHammocks, count_overlaps
from reticent.threads import thread_count

# SciPy's search needs minutes at a narrow width. A wide one leaves few edges, which favours it.
PATH_WIDTH = 150


def scipy_mean_path(adjacent):
    lengths = shortest_path(adjacent, method="D", unweighted=True)
    return lengths[np.isfinite(lengths) & (lengths > 0)].mean()


def report(job, ours, theirs, target):
    print(f"{job:28} {ours:7.3f} s  SciPy {theirs:7.3f} s  {theirs / ours:6.1f}x  target {target}x")


def main():
    ratings = real_data("ml-1m").ratings
    matrix = ratings.matrix()
    print(f"{thread_count()} threads")
    product = best_seconds(lambda: matrix @ matrix.T)
    report("All overlaps", best_seconds(lambda: count_overlaps(ratings), 7), product, 15)
    every_width = best_seconds(lambda: ExactHammocks(ratings).joins)
    report("Components at every width", every_width, product, 1)

    graph = ExactHammocks(ratings)
    adjacent = sp.csr_array(graph.overlaps >= PATH_WIDTH)
    means = []
    ours = best_seconds(
        lambda: means.append(graph.mean_path(PATH_WIDTH, graph.components(PATH_WIDTH)).value)
    )
    theirs = best_seconds(lambda: means.append(scipy_mean_path(adjacent)), 1)
    np.testing.assert_allclose(means, means[-1])
    report(f"Mean path at width {PATH_WIDTH}", ours, theirs, 10)


if __name__ == "__main__":
    main()
