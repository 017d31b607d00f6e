import pytest

from gpt_decoder import DateTranslator


@pytest.fixture(autouse=True)
def one_translator(translator, monkeypatch):
    monkeypatch.setattr(DateTranslator, "from_pretrained", lambda *_: translator)


@pytest.fixture
def convert(command, tmp_path):
    def run(content, *flags, column="date", name="in.csv", fails=False):
        data = content if isinstance(content, bytes) else content.encode()
        (tmp_path / name).write_bytes(data)
        said = command("dates", tmp_path / name, "--column", column, *flags, fails=fails)
        assert (tmp_path / name).read_bytes() == data
        assert len(list(tmp_path.iterdir())) == (1 if fails else 2)
        run.said = said
        return said if fails else (tmp_path / name.replace("in", "in-iso")).read_bytes()

    return run


@pytest.fixture
def again(command, tmp_path):
    """Runs the command on a text, and gives the copy's text. `again.said` is what the command printed."""

    def run(content, *flags, column="date", corrections=None, fails=False):
        (tmp_path / "a.csv").write_bytes(content.encode())
        if corrections is not None:
            (tmp_path / "fixes.csv").write_bytes(
                corrections if isinstance(corrections, bytes) else corrections.encode()
            )
            flags += ("--corrections", tmp_path / "fixes.csv")
        output = tmp_path / "b.csv"
        run.said = command("dates", tmp_path / "a.csv", "--column", column, "-o", output, *flags, fails=fails)
        return run.said if fails else output.read_bytes().decode()

    return run
