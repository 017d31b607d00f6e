import io
import json
from dataclasses import replace

import pytest
from handouts import pdf_bytes

from gpt_decoder.chat.catalog import CATALOG, GRANITE


@pytest.fixture
def chat(command, chat_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(lines, *arguments, **options):
        monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(lines)))
        return command(
            "chat",
            "--model",
            chat_folder,
            "--weights",
            "float32",
            "--temperature",
            0,
            "--max-new-tokens",
            30,
            *arguments,
            **options,
        )

    return run


def saved(file):
    return [json.loads(line)["messages"] for line in file.read_text(encoding="utf-8").split("\n")[:-1]]


def test_save_starts_a_line_of_its_own_and_takes_a_tilde_as_a_shell_does(chat, tmp_path):
    (tmp_path / "old.jsonl").write_text('{"messages": []}')
    chat(["One", "/save old.jsonl", "/save old.jsonl", "/save ~chats.jsonl"])
    assert list(map(len, saved(tmp_path / "old.jsonl"))) == [0, 2, 2]
    assert len(saved(tmp_path / "~chats.jsonl")) == 1


def test_the_system_prompt_follows_the_language(chat, command, chat_folder, tmp_path, monkeypatch):
    monkeypatch.setitem(CATALOG, str(chat_folder), replace(CATALOG[GRANITE], system_prompt={"en": "EN", "fr": "FR"}))
    chat(["Why?", "/save a", "Pourquoi ?", "2 + 2", "/save a"])
    assert [messages[0]["content"] for messages in saved(tmp_path / "a")] == ["EN", "FR"]
    options = "--model", chat_folder, "--weights", "float32", "--max-new-tokens", 2
    printed = command("generate", "Pourquoi ?", "--chat", "--compare", "--json", *options)
    assert json.loads(printed)["prompt"][0] == {"role": "system", "content": "FR"}


def test_replies_from_documents_show_their_source(chat, tmp_path):
    (tmp_path / "cours.pdf").write_bytes(pdf_bytes())
    (tmp_path / "a.txt").write_text("Le terminal \x1b[2J reste intact.")
    lines = [
        "Que conserve le cache ?",
        "Who won the war?",
        "/without",
        "/save s",
        "Le terminal est intact ?",
        "/source",
    ]
    printed = chat(lines, "--documents", "cours.pdf", "a.txt")
    assert "“Le cache conserve les clés" in printed and "(cours.pdf, page 2, Le cache)" in printed
    assert "did not find" in printed and "did not find" not in saved(tmp_path / "s")[0][-1]["content"]
    assert "a.txt\nLe terminal [2J" in printed and "\x1b" not in printed
    assert "no file or folder named 'b.pdf'" in chat([], "--documents", "b.pdf", fails=True)
