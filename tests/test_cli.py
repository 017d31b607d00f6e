import io
import json

import pytest

from gpt_decoder import Engine, Sampling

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
    arguments = ("generate", "— Oui,", "--model", "french-tiny", "--seed", 0, "--max-new-tokens", 150)
    whole = command(*arguments)
    assert whole.count("\n") > 1
    assert command(*arguments, "--stop", "\\n") == whole[: whole.index("\n") + 1]
