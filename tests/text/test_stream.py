"""Characters split across tokens, and stop strings, on a model that writes a given text a byte at a time."""

import gc
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import VOCABULARY, byte_fallback_tokenizer, byte_tokenizer, tiny_model

from gpt_decoder import Engine, Sampling
from gpt_decoder.text.stream import BYTE_OF, TextStream, token_labels
from gpt_decoder.training.tokenizer import train_tokenizer

TOKENIZER, MODEL = byte_tokenizer(), tiny_model(max_position_embeddings=1024)
TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\ufffd"), max_size=30)


def stream(text, **settings):
    engine, script = Engine(MODEL, TOKENIZER), [*TOKENIZER.encode(text), 0]

    def forward(batch):
        logits = np.zeros((len(batch.wanted), VOCABULARY), np.float32)
        logits[:, script[min(batch.positions[-1], len(script) - 1)]] = 50
        return logits

    engine.scheduler.forward = forward
    sampling = Sampling(temperature=0, **settings)
    steps, done = list(engine.stream(">", sampling)), engine.generate(">", sampling)
    assert "".join(step.text for step in steps) == done.text
    return [step.text for step in steps], done.finish_reason


@given(TEXT | st.just("déjà 你好 🦊!"))
def test_no_piece_holds_half_a_character(text):
    pieces, reason = stream(text)
    assert ("".join(pieces), reason) == (text, "eos")


def test_a_run_that_ends_in_mid_character():
    assert stream("é🦊", max_new_tokens=4) == (["", "é", "", ""], "length")


@given(st.text("aé🦊", max_size=15), st.lists(st.text("aé🦊", min_size=1, max_size=4), min_size=1, max_size=3))
def test_the_text_ends_before_the_first_stop_string(text, stop):
    pieces, reason = stream(text, stop=stop)
    written = next((text[:end] for end in range(len(text) + 1) if any(each in text[:end] for each in stop)), None)
    if written is None:
        assert ("".join(pieces), reason) == (text, "eos")
    else:
        assert ("".join(pieces), reason) == (text[: min(written.index(s) for s in stop if s in written)], "stop")


@pytest.mark.parametrize("num_beams", [1, 3])
def test_stop_strings_with_and_without_beams(num_beams):
    pieces, reason = stream("a EN b END c", stop=["END"], num_beams=num_beams)
    assert ("".join(pieces), reason) == ("a EN b ", "stop")


def test_held_text_is_released_at_the_length_limit():
    assert stream("a END", stop=["END"], max_new_tokens=4) == (["a", " ", "", "EN"], "length")


def test_the_last_piece_of_a_character_shows_it():
    assert token_labels(TextStream(TOKENIZER, [], ()), TOKENIZER.encode("aé🦊")) == ["a", "", "é", "", "", "", "🦊"]


ALPHABET = "ab é\n😀你"
KINDS = {
    "byte-level": train_tokenizer([" a😀 é你b " * 9], "bpe", 264),  # some of its tokens end inside a character
    "byte-fallback": byte_fallback_tokenizer(),
    "characters": train_tokenizer([ALPHABET], "characters", 0),
}


@pytest.mark.parametrize("kind", KINDS)
@given(text=st.text(ALPHABET, max_size=12) | st.just("a 😀\n😀 b"))
def test_a_reply_goes_on_from_any_token_of_a_text(kind, text):
    tokenizer = KINDS[kind]
    token_ids = tokenizer.encode(text)
    for cut in range(len(token_ids) + 1):
        prompt, reply = TextStream(tokenizer, [], ()), TextStream(tokenizer, token_ids[:cut], ())
        assert "".join([*map(prompt.add, token_ids[:cut]), *map(reply.add, token_ids[cut:])]) == text


@given(st.binary(max_size=8) | st.just(b"\xe4\xbd\n\xf0\x9f\x98\x80\xff"))
def test_invalid_bytes_spoil_nothing_around_them(data):
    expected, names = (b"a" + data + b"b").decode(errors="replace"), {byte: name for name, byte in BYTE_OF.items()}
    for tokenizer, name_of in ((TOKENIZER, names.get), (KINDS["byte-fallback"], "<0x{:02X}>".format)):
        token_ids = tokenizer.convert_tokens_to_ids(["a", *map(name_of, data), "b"])
        assert "".join(map(TextStream(tokenizer, [], ()).add, token_ids)) == expected


def test_a_tokenizer_is_freed_with_its_engine(model):
    tokenizer = byte_tokenizer()
    done, reference = Engine(model, tokenizer).generate("Hi", Sampling(max_new_tokens=2)), weakref.ref(tokenizer)
    del tokenizer
    gc.collect()
    assert reference() is None and done.steps[0].candidates[0].text
