from spreadsheets import CLEAN, rows


def test_the_summary_tells_what_was_assumed_or_changed(convert):
    days = "".join(f"{day:02}/03/2021,\n" for day in range(1, 13))
    written = rows(convert(f"date,phone\n{days}03/23/2021,\n,+33 1 99 00 12 34\n44139,\n"))
    assert written[1][2:] == ["2021-01-03", "ok", "order_from_one_row"]
    assert written[-1][2:] == ["2020-11-04", "ok", "excel_serial"]
    for part in ("14 ok, 1 blank", "Only row 14 proves that the month", "that order: 11", "days: 1", "formula: 1"):
        assert part in convert.said


def test_a_column_of_bare_serials_is_left_and_the_summary_says_why(convert):
    assert [row[1] for row in rows(convert("date\n44139\n43660\n"))[1:]] == ["", ""]
    assert "may be amounts: 2" in convert.said


def test_the_summary_names_the_order_that_was_given(convert):
    convert(CLEAN, "--order", "MDY", "--partial")
    assert "Order used: the month first. Partial dates were read." in convert.said
