from spreadsheets import rows


def test_several_columns_and_no_header(convert):
    written = rows(convert("3 mars 2021;-6,00;4 mai 2020\n", "--column", "C", "--header-row", 0, column="A"), ";")
    assert written == [["3 mars 2021", "-6,00", "4 mai 2020", "2021-03-03", "ok", "", "2020-05-04", "ok", ""]]


def test_twin_columns_get_different_names(convert):
    names = rows(convert("Date,Date\n3 mars 2021,4 mai 2020\n", "--column", "B", column="A"))[0]
    assert names[2::3] == ["Date_iso", "Date_iso_2"]
