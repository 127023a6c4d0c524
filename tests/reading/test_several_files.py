import pytest
from reading.samples import labels, noted, rated, refusal

import reticent


@pytest.fixture
def books(write):
    return write("user,item,rating\n1,7,5\n2,7,1\n", "books/ratings.csv")


@pytest.fixture
def music(write):
    return write("user,item,rating\n2,7,4.5\n3,8,5\n", "music/ratings.csv")


@pytest.fixture
def strangers(write):
    return write("user,item,rating\nx,7,4\ny,8,5\n", "music/ratings.csv")


def test_users_are_shared_and_items_are_not(books, music):
    data = reticent.read([books, music])
    assert rated(data) == {
        ("1", "books:7"): 5,
        ("2", "books:7"): 1,
        ("2", "music:7"): 4.5,
        ("3", "music:8"): 5,
    }
    assert data.item_columns["domain"] == ["books", "music", "music"]
    assert 4.5 in data.scale.levels
    assert "Users in both books (2) and music (2): 1." in noted(data)


def test_a_shared_catalogue(books, music):
    data = reticent.read([books, music], shared_items=True)
    assert rated(data) == {("1", "7"): 5, ("2", "7"): 4.5, ("3", "8"): 5}


def test_no_shared_user_is_an_error(books, strangers):
    message = refusal([books, strangers])
    assert all(part in message for part in ("'1'", "'x'", "--link", "--separate-users"))


def test_separate_users_are_different_people_even_with_one_id(books, music):
    data = reticent.read([books, music], separate_users=True)
    assert data.users.ids == ("books:1", "books:2", "music:2", "music:3")


@pytest.mark.parametrize("pairs", ["books,music\n2,x\n", "x,2\n"])
def test_a_link_in_either_order(books, strangers, write, pairs):
    users = write("user,age\n1,20\nx,30\n", "users.csv")
    data = reticent.read([books, strangers], link=write(pairs, "link.csv"), users=users)
    assert data.users.ids == ("1", "2", "y")
    assert rated(data)["2", "music:7"] == 4
    assert labels(data, "age") == {"1": 20, "2": 30}


def test_a_link_that_matches_no_one(books, music, write):
    assert "No row of --link" in refusal([books, music], link=write("8,9\n", "link.csv"))


def test_each_folder_brings_its_own_titles(books, music, write):
    (
        write("item,title\n7,Emma\n", "books/items.csv"),
        write("item,title\n7,Blue\n", "music/items.csv"),
    )
    assert reticent.read([books.parent, music.parent]).titles == ["Emma", "Blue", "music:8"]


def test_one_items_file_must_say_which_item_7(books, music, write):
    items = write("item,title\nbooks:7,Emma\n8,Red\n", "items.csv")
    assert reticent.read([books, music], items=items).titles == ["Emma", "music:7", "Red"]
    assert "'books:7', 'music:7'" in refusal([books, music], items=write("7,Emma\n", "items.csv"))


def test_different_scales_are_not_mixed(books, write):
    games = write("user,item,rating\n1,7,10\n2,7,6\n", "games.csv")
    assert "ratings from 1 to 10" in refusal([books, games])
    assert reticent.read([books, games], implicit=True).scale.implicit


def days(write, name, count=3):
    return [
        write(f"user,item,rating\nu{day},7,{day}\nann,{day},5\n", name.format(day))
        for day in range(1, count + 1)
    ]


@pytest.mark.parametrize(
    "name",
    [
        *("orders-2024-01-0{}.csv", "0{}.02.2024.csv", "2024/03/0{}/log.csv", "day{}.csv"),
        *("{} Jan.csv", "1{}th May.csv", "log_0{}012024.csv", "log_24010{}.csv", "log-01-0{}.csv"),
    ],
)
def test_files_that_differ_by_date_are_one_log(write, name):
    data = reticent.read(days(write, name))
    assert data.items.ids == ("1", "2", "3", "7")
    assert rated(data)["u2", "7"] == 2


def test_they_can_still_have_a_catalogue_each(write):
    assert len(reticent.read(days(write, "day{}.csv"), separate_items=True).items) == 6


def test_a_folder_or_a_glob_of_days(write, tmp_path):
    files = days(write, "orders_2024010{}.csv")
    write("", "orders_20240104.csv")
    write("rating,item,user\n5,7,zed\n", "orders_20240105.csv")
    write("item,title\n7,Emma\n", "items.csv")
    assert reticent.read(tmp_path).titles[-1] == "Emma"
    expected = rated(reticent.read(files)) | {("zed", "7"): 5}
    assert rated(reticent.read(tmp_path / "orders_*.csv")) == expected


def test_a_bad_value_is_named_with_its_own_file(write):
    files = [*days(write, "day{}.csv"), write("user,item,rating\nzed,7,4\nzed,8,x\n", "day4.csv")]
    assert f"line 3 of {files[-1]}, column 'rating'" in refusal(files)


def test_the_days_of_two_shops_are_two_domains(write):
    data = reticent.read(days(write, "books-2024-0{}.csv") + days(write, "music-2024-0{}.csv"))
    assert {"books:7", "music:7"} < set(data.items)
    assert len(data.items) == 8


def test_files_that_could_be_parts_or_shops_are_refused(write):
    numbered = days(write, "export{}.csv")
    in_turn = [
        write(f"user,item,date\nann,7,2024-0{month}-01\nbo,8,2024-0{month}-20\n", name)
        for month, name in ((1, "old.csv"), (2, "new.csv"))
    ]
    for files in (numbered, in_turn):
        assert "--shared-items. If they are separate shops, give --separate-items" in refusal(files)
        assert "7" in reticent.read(files, shared_items=True).items
    assert "shop1:7" in reticent.read(days(write, "shop{}.csv")).items


@pytest.mark.parametrize("options", [{}, {"separate_items": True}])
def test_notes_stay_short_however_many_files(write, options):
    files = [write(f"user,item,x\nann,{day},1\n", f"day{day}.csv") for day in range(12)]
    assert len(reticent.read(files, **options).notes) <= 4
