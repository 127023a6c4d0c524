"""Items are alike in text for reasons that a person would accept."""

import numpy as np
import scipy.sparse as sp

from reticent.data.catalogue import Catalogue
from reticent.data.item_details import texts
from reticent.data.vocabulary import Vocabulary
from reticent.ranking.text import text_vectors


def cosines_with_first(titles, **columns):
    ids = Vocabulary(map(str, range(len(titles))))
    catalogue = Catalogue(items=ids, titles=titles, texts=texts(columns))
    vectors = text_vectors(catalogue, sp.csr_array((len(titles), 0)))
    return (vectors @ vectors.T).toarray()[0, 1:]


def test_a_word_matches_itself_best_and_then_its_stem():
    same, stem, other = cosines_with_first(["Cooking", "Cooking", "Cookbook", "Sailing"])
    assert same > stem > other == 0


def test_an_author_matches_only_as_a_whole():
    authors = ["Ann Lund", "ANN LUND", "Ann Okafor", "Ann Okafor"]
    same, *others = cosines_with_first(["Oak", "Elm", "Ash", "Yew"], author=authors)
    assert same > 0
    assert others == [0, 0]


def test_the_authors_of_single_books_are_not_alike_for_their_surname():
    assert not cosines_with_first(["Oak", "Elm", "Ash"], author=["Ann Lund", "Bo Lund", "Cy"]).any()


def test_descriptions_match_by_their_words():
    about = ["Warm wool scarf", "A wool hat, hand made", "Steel kettle"]
    wool, steel = cosines_with_first(["Oak", "Elm", "Ash"], description=about)
    assert wool > steel == 0


def test_a_publisher_and_a_stop_word_make_nothing_alike():
    titles = [f"{number} of {number}x" for number in range(40)]
    assert not np.any(cosines_with_first(titles, publisher=["North", "South"] * 20))
