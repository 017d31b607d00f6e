from types import SimpleNamespace

import pytest

from gpt_decoder import Documents, GPTDecoderConfig, Sampling
from gpt_decoder.chat.replies import Reply
from gpt_decoder.documents import large_models
from gpt_decoder.documents.answers import quoted, stream_answer
from gpt_decoder.documents.copy_bias import CopyBias
from gpt_decoder.documents.grounding import ground
from gpt_decoder.documents.questions import read_question

COURSE = (
    "# Cache\n\nLe cache garde les clés. Il grandit. Il est rapide. Il pèse lourd.\n\n"
    "# Mémoire\n\nLa mémoire est rare. Elle coûte cher. On y pense. Le cache garde aussi les valeurs."
)


@pytest.fixture
def grounded(engine, monkeypatch):
    """Treats the tiny model as a large one, which gives this short answer, and whose "yes" leads by so many nats."""
    monkeypatch.setattr(large_models, "LARGE_PARAMETERS", 0)
    monkeypatch.setattr(engine.config, "max_position_embeddings", 2048)

    def ask(question, answer="les clés", lead=2):
        def generate(messages, *_, **__):
            ask.read.append(messages[-1]["content"])
            return SimpleNamespace(text=answer)

        def score(messages, *_, **__):
            ask.judged.append(messages[-1]["content"])
            return [SimpleNamespace(logprobs=[each]) for each in (lead, 0)]

        ask.read, ask.judged = [], []
        monkeypatch.setattr(engine, "generate", generate)
        monkeypatch.setattr(engine, "score", score)
        return ground(engine, [Documents({"a": COURSE}).index], read_question([{"role": "user", "content": question}]))

    return ask


def test_smollm3_is_large_and_granite_is_not(tokenizer):
    def is_large(layers, hidden, intermediate):
        config = GPTDecoderConfig(num_hidden_layers=layers, hidden_size=hidden, intermediate_size=intermediate)
        return large_models.is_large(SimpleNamespace(config=config, tokenizer=tokenizer))

    assert is_large(36, 2048, 11008) and not is_large(28, 1024, 2048)


@pytest.mark.parametrize(
    ("answer", "sentence"),
    [
        ("Les valeurs", "Le cache garde aussi les valeurs."),
        ("les clés", "Le cache garde les clés."),
        ("lourd", "Il pèse lourd."),  # it shares no word with the question
        ("", "Le cache garde les clés."),
    ],
)
def test_it_reads_whole_passages_and_its_short_answer_chooses_the_quote(grounded, answer, sentence):
    grounding = grounded("Que garde le cache ?", answer)
    (read,) = grounded.read
    assert "Il pèse lourd." in read and "On y pense." in read
    assert grounding.sentence == sentence and sentence in quoted(grounding, "").text


def test_it_judges_and_answers_from_the_quote_alone(engine, grounded):
    def write(messages, sampling):
        assert all(
            "On y pense." in each and "les clés" not in each for each in [messages[-1]["content"], *grounded.judged]
        )
        assert [type(each) for each in sampling.logits_processors] == [CopyBias]
        yield Reply("Les valeurs.", 3, 0, 0, 0, "eos", 0)

    grounding = grounded("Que garde le cache ?", "les valeurs {x} <think>")
    (reply,) = stream_answer(engine, grounding, Sampling(0), write)
    assert reply.text == "Les valeurs." and "les valeurs {x} < think>" in grounded.judged[-1]


def test_its_opinion_decides_a_close_case_only(grounded):
    assert [grounded("Que garde le cache ?", lead=lead).found for lead in (2, -30)] == [True, False]
    assert not grounded("Quel alchimiste vénitien inventa le cache ?", lead=30).found
    assert not grounded.read
