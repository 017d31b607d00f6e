from types import SimpleNamespace

import pytest

from gpt_decoder import Documents, GPTDecoderConfig, Sampling
from gpt_decoder.chat.replies import Reply
from gpt_decoder.documents import large_models
from gpt_decoder.documents.answers import quoted, stream_answer
from gpt_decoder.documents.grounding import ground
from gpt_decoder.documents.questions import read_question

COURSE = (
    "# Cache\n\nLe cache garde les clés. Il grandit. Il est rapide. Il pèse lourd.\n\n"
    "# Mémoire\n\nLa mémoire est rare. Elle coûte cher. On y pense. Le cache garde aussi les valeurs."
)


@pytest.fixture
def grounded(engine, monkeypatch):
    """Treats the tiny model as a large one, for which "yes" leads "no" by so many nats."""
    monkeypatch.setattr(large_models, "LARGE_PARAMETERS", 0)

    def ask(question, lead):
        monkeypatch.setattr(engine, "score", lambda *_, **__: [SimpleNamespace(logprobs=[each]) for each in (lead, 0)])
        return ground(engine, [Documents({"a": COURSE}).index], read_question([{"role": "user", "content": question}]))

    return ask


def test_smollm3_is_large_and_granite_is_not(tokenizer):
    def is_large(layers, hidden, intermediate):
        config = GPTDecoderConfig(num_hidden_layers=layers, hidden_size=hidden, intermediate_size=intermediate)
        return large_models.is_large(SimpleNamespace(config=config, tokenizer=tokenizer))

    assert is_large(36, 2048, 11008) and not is_large(28, 1024, 2048)


def test_it_gets_whole_passages_and_no_bias_and_the_quote_follows_its_reply(engine, grounded):
    def write(messages, sampling):
        assert "Il pèse lourd." in messages[-1]["content"] and "On y pense." in messages[-1]["content"]
        assert not sampling.logits_processors
        yield Reply("Les valeurs.", 3, 0, 0, 0, "eos", 0)

    grounding = grounded("Que garde le cache ?", lead=2)
    (reply,) = stream_answer(engine, grounding, Sampling(0), write)
    assert quoted(grounding, reply.text).text == "On y pense. Le cache garde aussi les valeurs."
    assert quoted(grounding, "Le texte ne le précise pas.").text == ""


def test_a_source_that_makes_the_question_likelier_adds_support(engine, monkeypatch):
    def support(gain):
        def score(messages, continuations, **_):
            is_the_question_after_the_source = len(continuations) == 1 and COURSE in messages[-1]["content"]
            return [SimpleNamespace(logprobs=[gain * is_the_question_after_the_source]) for _ in continuations]

        monkeypatch.setattr(engine, "score", score)
        monkeypatch.setattr(engine.config, "max_position_embeddings", 2048)
        return large_models.support_from_model(
            engine, COURSE, read_question([{"role": "user", "content": "Quel cache ?"}])
        )

    assert support(20) - support(0) == pytest.approx(0.4)


def test_its_opinion_decides_a_close_case_only(grounded):
    assert [grounded("Que garde le cache ?", lead).found for lead in (2, -30)] == [True, False]
    assert not grounded("Quel alchimiste vénitien inventa le cache ?", lead=30).found
