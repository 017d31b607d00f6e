import io
import os
from pathlib import Path

import openpyxl
import pytest
from browsing import field, open_tab, press, reaches, reload, upload, words
from playwright.sync_api import expect
from spreadsheets import rows
from support import wait_until

pytestmark = pytest.mark.slow
STALE = words("app.stale")
INVENTORY = "id;date\n1;illisible\n2;3 mars 2021\n3;illisible\n4;31 février 1850\n5;3 mars 21\n"


def test_a_date_follows_its_order(visit):
    page = visit("dates")
    headline = page.locator("#verdict .headline")
    field(page, "text", "dates").fill("le premier mai mil neuf cent soixante-huit")
    page.keyboard.press("Enter")
    expect(headline).to_have_text("1968-05-01")
    expect(page.locator("#verdict .heat tbody th")).to_have_text(list("1968-05-01"))
    press(page, "04/05/2021")
    expect(headline).to_have_text("Ambiguous")
    page.get_by_label("Month first").check()
    expect(headline).to_have_text("2021-04-05")
    field(page, "text", "dates").fill("04/05/20")
    expect(page.locator("#verdict")).to_contain_text(STALE)


def converted(page):
    press(page, "Translate the ticked columns")
    with page.expect_download() as download:
        page.locator("#download").click()
    return download.value.path().read_bytes()


def test_the_switch_for_partial_dates_serves_a_date_and_a_file(visit):
    page = visit("dates")
    field(page, "text", "dates").fill("avant le 6 juin 1811")
    page.keyboard.press("Enter")
    expect(page.locator("#verdict")).to_contain_text(words("warning.needs_partial"))
    page.get_by_label("Also read partial dates").check()
    expect(page.locator("#verdict .headline")).to_have_text("../1811-06-06")
    upload(page, "a.csv", "title,made\nVase,c. 1850\nBowl,March 1957\n")
    expect(page.get_by_label("B", exact=True)).to_be_checked()
    assert converted(page).decode().splitlines()[1] == "Vase,c. 1850,1850~,ok,,1850-01-01,1850-12-31,"


def test_a_refused_encoding_is_chosen_in_the_refusal_and_an_expired_upload_is_sent_again(visit):
    page = visit("dates")
    upload(page, "a.csv", "Réf;Date\r\nÀ;3 mars 2021\r\n\n".encode("cp1252"))
    press(page.locator("#header"), "Excel, as Unicode Text")
    expect(page.locator("#header")).to_contain_text("not saved by “Excel, as Unicode Text”")
    press(page.locator("#header"), "Excel on Windows")
    expect(page.locator("#first-rows .header td")).to_have_text(["Réf", "Date"])
    for file in Path(os.environ["GRADIO_TEMP_DIR"]).rglob("a.csv"):
        file.unlink()
    assert converted(page).decode("cp1252").splitlines()[1] == "À;3 mars 2021;2021-03-03;ok;;"


def test_the_sheet_the_header_and_the_columns_can_be_changed(visit):
    book, buffer, page = openpyxl.Workbook(), io.BytesIO(), visit("dates")
    for sheet in (book.active, book.create_sheet("Données")):
        sheet.append([sheet.title, "4 mai 2020"])
        sheet.append(["5 mai 2020", "6 mai 2020"])
    book.save(buffer)
    upload(page, "a.xlsx", buffer.getvalue())
    page.get_by_label("Sheet", exact=False).select_option("Données")
    expect(page.locator("#first-rows")).to_contain_text("Données")
    for column in "AB":
        page.get_by_label(column, exact=True).check()
    page.get_by_label("Header row").fill("1")
    expect(page.locator("#first-rows .header")).to_have_count(1)
    copy = openpyxl.load_workbook(io.BytesIO(converted(page)))
    assert [cell.value for cell in copy["Données"][2][2:8:3]] == ["2020-05-05", "2020-05-06"]


def test_a_files_result_is_its_own(visit, app, monkeypatch):
    page, jobs = visit("dates"), []
    page.on("request", lambda request: request.url.endswith("on_convert") and jobs.append(request))
    with monkeypatch.context() as crowd:
        crowd.setattr(app.gates.file, "running", 0)
        upload(page, "first.csv", "date\n1 mai 1901\n")
        expect(page.get_by_label("A", exact=True)).to_be_checked()
        page.get_by_role("button", name="Translate the ticked columns").dblclick()
        expect(page.locator("#preview")).to_contain_text("number 1 in the queue")
        press(page, "Translate the ticked columns")
        upload(page, "bills.csv", "\ufeffid;when\n007;3 mars 2021\n008;<b>soon</b>\n")
        expect(page.get_by_label("B", exact=True)).to_be_checked()
        wait_until(lambda: not app.gates.file.line)
    assert len(jobs) == 1
    expect(page.locator("#preview")).to_have_text("")

    press(page, "Translate the ticked columns")
    expect(page.locator("#preview tbody td:nth-child(2)")).to_have_text(["<b>soon</b>", "3 mars 2021"])
    with page.expect_download() as download:
        page.locator("#download").click()
    assert download.value.suggested_filename == "bills-iso.csv"
    assert download.value.path().read_text(encoding="utf-8-sig").splitlines()[1] == "007;3 mars 2021;2021-03-03;ok;;"
    page.get_by_label("A", exact=True).check()
    expect(page.locator("#preview")).to_contain_text(STALE)


def downloaded(page, selector):
    with page.expect_download() as download:
        page.locator(selector).click()
    return download.value.path().read_bytes()


def translated(page, content=INVENTORY, language="en"):
    upload(page, "a.csv", content)
    reaches(page, "header")
    press(page, words("dates.convert", language))
    reaches(page, "preview")


def box(page, text):
    return page.get_by_label(words("review.box", text=text), exact=True)


def choose(page, zone, name, data):
    page.locator(f"#{zone} input").set_input_files({"name": name, "mimeType": "text/plain", "buffer": data})


def test_a_value_is_corrected_once_for_all_its_rows_and_the_corrections_serve_again(visit):
    page = visit("dates")
    translated(page)
    expect(page.locator("#review-list q")).to_have_text(["illisible", "31 février 1850", "3 mars 21"])
    first = page.locator("#review-list li").first
    expect(first).to_contain_text("Cells: 2")
    box(page, "31 février 1850").fill("1850-02-30")
    box(page, "illisible").fill("vers 1850")
    expect(first).to_contain_text("Read as 1850~")
    expect(box(page, "31 février 1850")).to_have_attribute("aria-invalid", "true")
    expect(page.locator("#preview")).to_contain_text(STALE)
    press(page, words("review.apply"))
    expect(page.locator("#preview")).to_contain_text(words("review.not_applied", count=1))
    copy = rows(downloaded(page, "#download"), ";")
    assert [row[2] for row in copy] == ["date_iso", "1850~", "2021-03-03", "1850~", "", "2021-03-03"]
    saved = downloaded(page, "[data-action=download-corrections]")
    assert rows(saved) == [["text", "iso"], ["illisible", "1850~"]]

    other = visit("dates")
    choose(other, "corrections-upload", "corrections.csv", saved)
    expect(box(other, "illisible")).to_have_value("1850~")
    translated(other)
    assert rows(downloaded(other, "#download"), ";") == copy


def test_no_typed_correction_is_lost_unasked(visit):
    page = visit("dates")
    translated(page)
    box(page, "illisible").fill("1850")
    page.get_by_label(words("dates.file_order")).select_option("MDY")
    expect(page.get_by_label("Month first")).to_be_checked()
    expect(page.locator("#review-list")).to_have_class("outdated")
    second = page.context.new_page()
    second.goto(page.url)
    open_tab(second, "dates")
    translated(second, "date\n3 mars 2021\nperdue\n")
    box(second, "perdue").fill("1900")
    expect(box(page, "perdue")).to_have_value("1900")
    reload(page)
    open_tab(page, "dates")
    choose(page, "corrections-upload", "a.csv", b"text,iso\nillisible,1860\n")
    expect(page.locator("#review-status")).to_contain_text("you had typed another date")
    press(page, words("review.remove"))
    expect(second.locator("#review-list input")).to_have_value("")
    press(page, words("review.undo"))
    expect(box(page, "illisible")).to_have_value("1850")
    expect(box(page, "perdue")).to_have_value("1900")


def test_every_value_is_listed_however_many_there_are(visit):
    page = visit("dates")
    translated(page, "date\n3 mars 2021\n" + "".join(f"31 juin {year}\n" for year in range(1400, 2001)))
    page.locator("#more-values").click()
    expect(page.locator("#review-list li")).to_have_count(601)
    expect(page.locator("#more-values")).to_be_hidden()


def test_the_download_gives_its_reasons_in_the_pages_language_and_can_be_translated_again(visit):
    page = visit("dates")
    translated(page)
    english = downloaded(page, "#download")
    page.get_by_label("Français").check()
    french = downloaded(page, "#download")
    assert rows(english, ";")[0][2:] == ["date_iso", "date_status", "date_notes", "date_reason"]
    for copy, language in ((english, "en"), (french, "fr")):
        reason = f"{words('status.ok', language)}. {words('warning.century_assumed', language)}"
        assert rows(copy, ";")[5][3:] == ["ok", "century_assumed", reason]
    translated(page, english, "fr")
    expect(page.locator("#preview")).to_contain_text(words("summary.refreshed", "fr"))
    assert downloaded(page, "#download") == french


def test_a_file_that_is_no_text_is_not_asked_about_its_encoding(visit):
    page = visit("dates")
    for data, cause in ((bytes.fromhex("d0cf11e0a1b11ae10000"), "misnamed"), (b"\x89PNG\0\0", "not_text")):
        upload(page, "a.csv", data)
        expect(page.locator("#header .progress span")).to_have_text(words(f"table.{cause}"))


def test_on_a_phone_the_ticked_column_is_in_sight(visit):
    page = visit("dates", size=(390, 800))
    title, wide = "Inventaire sommaire des archives communales de la ville", "Registre des délibérations;" * 4
    upload(page, "a.csv", f"{title}\nA;B;C;D;Date\n{wide}3 mars 2021\n{wide}4 mars 2021\n")
    ticked = page.locator("#first-rows input:checked").bounding_box()
    assert 0 < ticked["x"] < 390 - ticked["width"]


def test_dates_are_marked_in_a_pasted_text_or_a_file(visit):
    page, letter = visit("dates"), "Le <b>moulin</b> 🌾, construit en 1820, a brûlé le 04/05/1871."
    field(page, "prose", "dates").fill(letter)
    press(page, words("find.start"))
    expect(page.locator("#marked-text mark")).to_have_text(["1820", "04/05/1871"])
    expect(page.locator("#marked-text")).to_contain_text("Le <b>moulin</b> 🌾")
    page.get_by_label(words("find.order")).select_option("DMY")
    expect(page.locator("#found")).to_contain_text(STALE)
    press(page, words("find.start"))
    assert [row[5:7] for row in rows(downloaded(page, "#download-found"))[1:]] == [
        ["1820", "1820"],
        ["04/05/1871", "1871-05-04"],
    ]
    choose(page, "document-upload", "a.md", b"Il est mort le 3 mars 1901.")
    expect(page.locator("#marked-text mark")).to_have_text(["3 mars 1901"])
    expect(field(page, "prose", "dates")).to_have_value(letter)
    choose(page, "document-upload", "a.pdf", b"damaged")
    expect(page.locator("#found .progress")).to_contain_text("a.pdf")
