import io
import json

import pytest
from support import run_python

from gpt_decoder import Engine, Sampling
from gpt_decoder.training.corpus import read_records

FRENCH = ("--model", "french-tiny", "--max-new-tokens", 8)


def test_generate_prints_what_the_engine_writes(command, monkeypatch):
    expected = Engine.from_pretrained("french-tiny").generate("Il était", Sampling(top_k=5, seed=1, max_new_tokens=8))
    assert command("generate", "Il était", *FRENCH, "--top-k", 5, "--seed", 1) == expected.text + "\n"
    monkeypatch.setattr("sys.stdin", io.StringIO("Il était\n"))
    assert (
        json.loads(command("generate", *FRENCH, "--top-k", 5, "--seed", 1, "--json"))["token_ids"] == expected.token_ids
    )


def test_compare_prints_the_table(command):
    lines = command("generate", "Il était", *FRENCH, "--compare").splitlines()
    assert [line.split()[0] for line in lines[:6]] == ["strategy", "greedy", "beam", "temperature", "top_k", "top_p"]
    assert repr(command("generate", "Il était", *FRENCH, "--temperature", 0)[:-1]) in lines[7]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("",), "empty"),
        (("mot " * 300,), "too long"),
        (("Il", "--temperature", "nan"), "temperature"),
        (("Il", "--top-p", -1), "top_p"),
        (("Il", "--chat"), "no chat template"),
        (("Il", "--compare", "--min-p", 0.1), "min_p"),
        (("Il", "--model", "dates"), "encoder-decoder"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause(command, arguments, cause):
    assert cause in command("generate", *FRENCH, *arguments, fails=True)


def test_stop_takes_a_backslash_n_for_a_newline(command):
    model = ("--model", "french-tiny", "--weights", "float32")  # In int8, a seeded text depends on the kind of CPU.
    arguments = ("generate", "— Oui,", *model, "--seed", 0, "--max-new-tokens", 60)
    whole = command(*arguments)
    assert whole.count("\n") > 1
    assert command(*arguments, "--stop", "\\n") == whole[: whole.index("\n") + 1]


def test_help_and_usage_errors_import_no_torch():
    program = "import sys, gpt_decoder_command as command\n"
    program += "try: command.main(sys.argv[1:])\nexcept SystemExit: print('torch' in sys.modules)"
    for arguments in (["--help"], ["train", "--help"], ["generate", "--weights", "int3"]):
        assert run_python("-c", program, *arguments).endswith("False\n")


def test_the_commands_choices_are_the_librarys():
    from gpt_decoder.chat import catalog
    from gpt_decoder.dates import judge
    from gpt_decoder.loading import backend_choice, model_files, options
    from gpt_decoder.training.presets import PRESETS
    from gpt_decoder_command import dates, models, text

    assert (text.WEIGHTS, text.CACHES) == (backend_choice.WEIGHTS, options.CACHES)
    assert (text.DEFAULT_MODEL, text.CHAT_MODEL) == (model_files.DEFAULT_MODEL, catalog.GRANITE)
    assert (tuple(judge.ORDERS), judge.DEFAULT_MAX_YEAR, tuple(PRESETS)) == (
        dates.ORDERS,
        dates.DEFAULT_MAX_YEAR,
        models.PRESETS,
    )


def test_a_chat_is_retried_saved_and_cleared(command, chat_folder, tmp_path, monkeypatch):
    file = tmp_path / "chats.jsonl"
    lines = [
        "/retry",
        "One",
        "Two",
        "/retry",
        f"/save {tmp_path}/no/such",
        f"/save {file}",
        "/clear",
        "Three",
        f"/save {file}",
    ]
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(lines)))
    printed = command("chat", "--model", chat_folder, "--temperature", 0, "--max-new-tokens", 30)
    first, second = (chat.messages for chat in read_records(file))
    assert [turn["content"] for turn in first[::2] + second[::2]] == ["One", "Two", "Three"]
    assert (
        first[3]["content"]
        == Engine.from_pretrained(chat_folder).generate(first[:3], Sampling(0, max_new_tokens=30)).text
    )
    assert printed.count("\n") >= 4 and "\x1b" not in printed
