import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components, shortest_path
from straddlers.planted import from_grid, grids, two_shops, write_csv

import reticent
from reticent.data.generated import demo_data
from reticent.straddlers import experiments, hammocks
from reticent.straddlers.graphs import ExactHammocks, SampledHammocks, count_overlaps
from reticent.straddlers.hammocks import Hammocks


def plain_overlaps(stars):
    rated = (stars > 0).astype(int)
    overlaps = rated @ rated.T
    np.fill_diagonal(overlaps, 0)
    return overlaps


def together(labels):
    return labels[:, None] == labels


@given(grids())
def test_overlaps_equal_the_matrix_product(stars):
    assert (count_overlaps(from_grid(stars).ratings) == plain_overlaps(stars)).all()


@given(grids(), st.integers(1, 6))
def test_the_graph_equals_scipys(stars, width):
    adjacent = plain_overlaps(stars) >= width
    count, labels = connected_components(adjacent)
    lengths = shortest_path(adjacent, unweighted=True)
    lengths = lengths[np.isfinite(lengths) & (lengths > 0)]

    graph = Hammocks(from_grid(stars).ratings)
    [row] = graph.measure([width])
    assert (row.edges, row.components) == (adjacent.sum() // 2, count)
    assert row.giant == np.bincount(labels).max()
    assert row.mean_path == (pytest.approx(lengths.mean()) if len(lengths) else None)
    joins = graph.graph.joins[graph.graph.joins[:, 0] >= width]
    assert (len(stars) - len(joins), joins[:, 2].max(initial=1)) == (count, row.giant)


@given(grids(), st.integers(1, 6))
@pytest.mark.slow
def test_the_search_without_a_matrix_equals_scipys(stars, width):
    adjacent = plain_overlaps(stars) >= width
    graph = SampledHammocks(from_grid(stars).ratings)
    labels = graph.components(width)
    assert (together(labels) == together(connected_components(adjacent)[1])).all()
    lengths = graph._search(np.array([0]), labels == labels[0], width)[1]
    expected = shortest_path(adjacent, unweighted=True, indices=0)
    assert (lengths == np.nan_to_num(expected, posinf=0)).all()


def test_sampled_figures_carry_intervals_that_hold_the_exact_ones(monkeypatch):
    ratings, widths = demo_data(500, seed=10).ratings, [2, 5, 9, 14]
    exact = Hammocks(ratings).measure(widths)
    monkeypatch.setattr(hammocks, "MAX_EXACT_USERS", 499)
    sampled = Hammocks(ratings).measure(widths)
    assert [(row.components, row.giant) for row in sampled] == [
        (row.components, row.giant) for row in exact
    ]
    held = [
        low <= getattr(truth, name) <= high
        for truth, row in zip(exact, sampled, strict=True)
        for name, (low, high) in row.intervals.items()
    ]
    assert len(held) == 16
    assert sum(held) >= 13
    assert not exact[0].intervals


def test_figure_8_risk_peaks_at_8_and_three_clubs_part_at_9():
    graph = Hammocks(experiments.three_clubs())
    rows = graph.measure(range(1, 13))
    assert max(rows, key=lambda row: row.risk).width == 8
    assert (rows[7].giant, rows[8].giant) == (603, 200)
    assert rows[8].components == 3 + 1  # the straddlers are left with each other
    assert graph.splits() == [experiments.CLUBS_SPLIT] == [8]


def test_a_rating_that_is_left_out_does_not_predict_itself():
    noise = from_grid(np.random.default_rng(10).integers(1, 6, (40, 25)))
    assert min(group.error.value for group in experiments.error_by_width(noise)) > 1.3
    twins = from_grid(np.repeat(np.random.default_rng(10).integers(1, 6, (20, 25)), 2, axis=0))
    assert max(group.error.value for group in experiments.error_by_width(twins)) == 0


def test_figure_7_benefit_grows_with_ratings_and_favours_popular_items():
    data = demo_data(200, seed=10)
    curves = experiments.benefit_by_ratings(data, ExactHammocks(data.ratings))
    assert all((np.diff(curve.benefits) >= 0).all() for curve in curves)
    assert sum(curves[0].benefits) > sum(curves[-1].benefits)
    assert all(
        benefit <= count
        for benefit, count in zip(curves[0].benefits, curves[0].ratings, strict=True)
    )


def test_the_page_has_every_figure_and_keeps_titles_as_text(cli, tmp_path):
    data = from_grid(*two_shops(3))
    vars(data)["titles"] = [f"<script>{item}$x$" for item in data.items]
    run = cli("hammocks", *write_csv(data, tmp_path), "-o", tmp_path / "page.html", "--json")
    page = (tmp_path / "page.html").read_text()
    assert all(f"Figure {number}." in page for number in (4, 5, 6, "7a", "7d", 8))
    assert "Dashed lines mark the last width before each split" in page
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert run.json["splits"][0] == 1


def test_the_page_claims_no_split_where_there_is_none(cli, tmp_path):
    stars, domains = two_shops(0)
    files = write_csv(from_grid(stars[:60, :40], domains[:40]), tmp_path)
    assert cli("hammocks", *files, "-o", tmp_path / "page.html", "--json").json["splits"] == []
    page = (tmp_path / "page.html").read_text()
    assert "This data has no split" in page
    assert "Dashed lines mark" not in page


@pytest.mark.parametrize("widths", ["0", "-3", "2,x", "", "1.5", "1-5000", "9" * 30])
def test_bad_widths_are_refused_before_reading(cli, widths):
    run = cli("hammocks", "missing.csv", f"--widths={widths}")
    assert run.status == 2
    assert "width" in run.err


def test_movielens_100k(cli, real_data):
    rows = cli("hammocks", real_data / "ml-100k", "--widths", "1,16-17,20,53,113", "--json").json
    assert [
        (row["edges"], row["components"], row["giant"], round(row["mean_path"], 4))
        for row in rows["widths"]
    ] == [
        (429_110, 1, 943, 1.0339),
        (152_611, 1, 943, 1.6600),
        (144_396, 2, 942, 1.6812),
        (123_565, 36, 908, 1.7344),
        (38_064, 456, 488, 1.7006),
        (6_723, 694, 250, 1.8411),
    ]


def test_risk_on_merged_shops_peaks_at_the_last_straddlers_width(real_data):
    graph = Hammocks(reticent.read(real_data / "merged-shops" / "ratings.csv").ratings)
    assert max(graph.measure(range(15, 20)), key=lambda row: row.risk).width == 17
