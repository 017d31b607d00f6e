import re

import pytest
from spreadsheets import rows

TABLE = "id,date\n1,04/05/2021\n2,25/12/2021\n3,illisible\n4,illisible\n5,vers 1850\n6,3 mars 21\n7,- 6 mai 1999\n"


def cell(copy, row, place=2):
    return rows(copy.encode())[row][place]


def edited(copy, row, text, place=2):
    cells = rows(copy.encode())
    cells[row][place] = text
    return "".join(",".join(each) + "\n" for each in cells)


@pytest.mark.parametrize("before", [(), ("--order", "MDY"), ("--order", "YMD")])
@pytest.mark.parametrize("now", [(), ("--order", "DMY"), ("--partial",), ("--max-year", 1999)])
def test_a_second_run_gives_what_a_first_would(again, before, now):
    assert again(again(TABLE, *before), *now) == again(TABLE, *now)


def test_without_partial_the_bounds_of_an_earlier_run_are_refreshed_too(again):
    assert rows(again(again(TABLE, "--partial")).encode())[5][2:] == [
        "",
        "incomplete",
        "approximate needs_partial",
        "",
        "",
    ]
    assert "changed or were removed: 1" in again.said


@pytest.mark.parametrize("flags", [(), ("--partial",), ("--order", "DMY")])
@pytest.mark.parametrize(("row", "iso"), [(3, "1850-06"), (1, "2021-04-05"), (6, "1921-03-03"), (5, "1850")])
def test_a_changed_iso_cell_is_kept_for_its_row_alone(again, flags, row, iso):
    first = again(TABLE, *flags)
    second = again(edited(first, row, iso), *flags)
    assert (cell(second, row), cell(second, row, 3), cell(second, row, 4).split()[0]) == (iso, "ok", "corrected")
    assert second.count("corrected") == 1 and again(second, *flags) == second
    assert again(edited(second, row, ""), *flags) == first


def test_a_changed_text_is_read_again_or_the_doubt_is_told(again):
    assert cell(again(edited(again(TABLE), 3, "5 mai 1905", 1)), 3) == "1905-05-05"
    assert cell(again(edited(again(TABLE, "--partial"), 2, "24/12/2021", 1), "--partial"), 2) == "2021-12-24"
    assert "differs_from_text" in cell(again(edited(again(TABLE), 2, "24/12/2021", 1)), 2, 4)
    assert "from row 3 on. If it is the text that you changed" in again.said


def test_a_newer_list_replaces_an_older_one_but_not_a_changed_cell(again):
    first = edited(again(TABLE, corrections="text,iso\nillisible,1850\n"), 4, "1870")
    assert [cell(again(first), row) for row in (3, 4)] == ["1850", "1870"]
    assert [cell(again(first, corrections="text,iso\nillisible,1860\n"), row) for row in (3, 4)] == ["1860", "1870"]


def test_dates_that_a_spreadsheet_rewrote_are_no_corrections(again):
    first = again(TABLE)
    assert again(re.sub(r",(\d{4})-(\d\d)-(\d\d),", r",\3/\2/\1,", first)) == first


def test_a_changed_cell_that_is_no_date_stops_the_run(again):
    assert "Cell C4 was changed to '1850-02-30'" in again(edited(again(TABLE), 3, "1850-02-30"), fails=True)


def test_a_users_own_iso_column_is_never_overwritten(again):
    first = again("date,date_iso,date_status\n3 mars 2021,mine,paid\n")
    assert rows(first.encode())[1] == ["3 mars 2021", "mine", "paid", "2021-03-03", "ok", ""]
    assert again(first) == first


def test_twins_and_files_with_no_header_find_their_own_columns(again):
    first = again("Date,Date\n3 mars 2021,4 mai 2020\n5 mars 2021,6 mai 2020\n", column="B")
    second = again(first, column="A")
    assert rows(second.encode())[1][2::3] == ["2020-05-04", "2021-03-03"]
    assert again(second, "--column", "B", column="A") == second
    bare = again(TABLE.partition("\n")[2], "--partial", "--header-row", 0, column="B")
    assert again(bare, "--partial", "--header-row", 0, column="B") == bare
