from handouts import pdf_bytes


def test_a_space_gets_the_course_and_the_primer_and_loses_a_course_that_is_withdrawn(command, hub, tmp_path):
    course = tmp_path / "course"
    course.mkdir()
    (course / "l'été.pdf").write_bytes(b"damaged")
    assert "damaged" in command("publish", "space", "me/app", "--documents", course, fails=True)
    assert "me/app" not in hub.files

    (course / "l'été.pdf").write_bytes(pdf_bytes())
    command("publish", "space", "me/app", "--documents", course)
    assert {"documents/l'été.pdf", "gpt_decoder/documents/primers/fr.md"} <= set(hub.files["me/app"])
    call = hub.files["me/app"]["app.py"].splitlines()[-1]
    assert eval(call, {"launch": lambda model, documents: documents}) == ["documents/l'été.pdf"]

    command("publish", "space", "me/app")
    assert "documents/l'été.pdf" not in hub.files["me/app"]
