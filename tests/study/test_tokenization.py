import pytest
from drawings import Parsed
from hypothesis import given, strategies
from support import byte_fallback_tokenizer, byte_tokenizer, tiny_model

from gpt_decoder import Engine, study
from gpt_decoder.study.tokenization import spans_of
from gpt_decoder.training.tokenizer import train_tokenizer

BYTES = byte_tokenizer()


@pytest.mark.parametrize("tokenizer", [BYTES, byte_fallback_tokenizer()], ids=["byte-level", "byte fallback"])
def test_a_character_cut_in_two_is_shown_whole(tokenizer):
    cut = study.tokens(Engine(tiny_model(vocab_size=300), tokenizer), "à 😀<b>")
    assert cut.token_ids == tokenizer.encode("à 😀<b>", add_special_tokens=False)
    assert cut.tokens[-10:] == ["à(1/2)", "à(2/2)", " ", *(f"😀({part}/4)" for part in range(1, 5)), "<", "b", ">"]
    drawing = Parsed(cut)
    assert "à" in drawing.text and "Ã" not in drawing.text and "\ufffd" not in drawing.text
    assert " + ".join(map(str, cut.token_ids[-10:-8])) in drawing.text


@given(strategies.text(strategies.characters(codec="utf-8"), min_size=1))
def test_the_spans_are_the_text_and_hold_every_token(text):
    token_ids = BYTES.encode(text)
    spans = spans_of(BYTES, token_ids)
    assert "".join(span.text for span in spans) == text
    assert [token_id for span in spans for token_id in span.token_ids] == token_ids


def test_two_texts_are_compared(engine):
    cut = study.tokens(engine, "été", beside="eté")
    assert (len(cut.token_ids), len(cut.beside.token_ids)) == (5, 4) and "1.25 times" in Parsed(cut).text


def test_an_unknown_character_is_pointed_out():
    engine = Engine(tiny_model(), train_tokenizer(["abc"], "characters", 0))
    assert "Unknown tokens: 2" in Parsed(study.tokens(engine, "abzz")).text


@pytest.mark.parametrize("look", [study.tokens, study.surprise, study.layers])
@pytest.mark.parametrize(("text", "cause"), [("", "from 1"), ([1, 2], "string"), ("a" * 20_001, "20,000")], ids=len)
def test_a_bad_text_is_refused(engine, look, text, cause):
    with pytest.raises(ValueError, match=cause):
        look(engine, text)
