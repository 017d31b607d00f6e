from types import SimpleNamespace

import pytest

from gpt_decoder import Documents, Engine, GPTDecoderConfig, Sampling
from gpt_decoder.documents import reading
from gpt_decoder.documents.grounding import ground
from gpt_decoder.documents.prompts import IS_IT_ANSWERED
from gpt_decoder.documents.questions import read_question

COURSE = Documents(
    {
        "course": "# Cache\n\nLe cache garde les clés. Il grandit. Il est rapide. Il pèse lourd.\n\n"
        "# Mémoire\n\nLa mémoire est rare. Elle coûte cher. On y pense. Le cache garde aussi les valeurs."
    }
)


@pytest.fixture
def small(chat_folder, monkeypatch):
    monkeypatch.setattr(reading, "CONTEXT_TOKENS", 0)
    return Engine.from_pretrained(chat_folder, "float32")


@pytest.fixture
def large(small, monkeypatch):
    monkeypatch.setattr(reading, "LARGE_PARAMETERS", 0)
    return small


@pytest.fixture
def ask(small, monkeypatch):
    """The model gives this short answer. After a text that has `right`, it has this `gain` and `lead` of yes."""

    def ask(
        question, answer="les clés", right="clés", lead=2, other=-8, gain=0.4, logprob=-0.2, sure=5, documents=COURSE
    ):
        def generate(messages, *_, **__):
            ask.read.append(messages[-2]["content"])
            return SimpleNamespace(text=answer, logprobs=[logprob])

        def score(messages, continuations, **_):
            ask.read.append(text := messages[-1]["content"])
            if IS_IT_ANSWERED["fr"] in text:
                return [SimpleNamespace(logprobs=[each]) for each in (lead if right in text else other, 0)]
            if "Réponse proposée" in text:
                return [SimpleNamespace(logprobs=[each]) for each in (sure, 0)]
            return [SimpleNamespace(logprobs=[-50 * (1 - gain * (right in text))])]

        ask.read = []
        monkeypatch.setattr(small, "generate", generate)
        monkeypatch.setattr(small, "score", score)
        return ground(small, [documents.index], read_question([{"role": "user", "content": question}]))

    return ask


def test_smollm3_is_large_and_granite_is_not():
    def is_large(layers, hidden, intermediate):
        config = GPTDecoderConfig(num_hidden_layers=layers, hidden_size=hidden, intermediate_size=intermediate)
        return reading.is_large(SimpleNamespace(config=config))

    assert is_large(36, 2048, 11008) and not is_large(28, 1024, 2048)


@pytest.mark.parametrize(
    ("answer", "right", "sentence"),
    [
        ("Les valeurs", "valeurs", "Le cache garde aussi les valeurs."),
        ("les clés", "clés", "Le cache garde les clés."),
        ("lourd", "clés", "Il pèse lourd."),  # it shares no word with the question
        ("", "clés", "Le cache garde les clés."),
    ],
)
def test_the_gain_chooses_the_passage_and_the_short_answer_the_quote(ask, answer, right, sentence):
    grounding = ask("Que garde le cache ?", answer, right)
    assert grounding.sentence == sentence and sentence in grounding.excerpt.text
    assert grounding.passages[0].text in ask.read[-1] and grounding.passages[0].text not in grounding.source
    assert not any(IS_IT_ANSWERED["fr"] in text for text in ask.read)


@pytest.mark.parametrize(("right", "heading"), [("clés", "Cache"), ("valeurs", "Mémoire")])
def test_a_large_models_yes_chooses_the_passage(large, ask, right, heading):
    assert ask("Que garde le cache ?", right=right, gain=0).passages[0].heading == heading


def test_a_passage_that_only_mentions_the_subject_does_not_pass_the_one_that_is_about_it(ask):
    grounding = ask("Que garde le cache ?", gain=0)
    assert grounding.passages[0].heading == "Cache"


def test_a_large_models_no_declines(large, ask):
    assert [ask("Que garde le cache ?", lead=lead).found for lead in (2, -7)] == [True, False]


def test_a_large_model_declines_an_answer_that_it_cannot_confirm(large, ask):
    assert [ask("Que garde le cache ?", sure=sure).found for sure in (5, -12)] == [True, False]


def test_the_confirmation_sees_the_quote_alone_and_the_answer_as_plain_text(large, ask):
    grounding = ask("Que garde le cache ?", answer=" les clés {0} <think> ")
    assert grounding.source in ask.read[-1] and grounding.passages[0].text not in ask.read[-1]
    assert "Réponse proposée : les clés {0} < think>\n" in ask.read[-1]


def test_a_gain_that_the_heading_alone_gives_does_not_convince_a_large_model(large, ask):
    course = Documents({"course": "# Stockage\n\nLe cache garde les clés."})

    def answered(right):
        options = {"right": right, "documents": course}
        return {lead for lead in range(-9, 3) if ask("Que garde le cache ?", lead=lead, **options).found}

    assert answered("Stockage") < answered("clés")


@pytest.mark.parametrize("weakness", [{"answer": "des bananes"}, {"logprob": -1}])
def test_a_short_answer_that_is_doubtful_or_not_in_the_passage_declines_a_close_case(ask, weakness):
    def answered(**options):
        return {gain for gain in range(10) if ask("Que garde le cache ?", gain=gain / 10, **options).found}

    assert answered(**weakness) < answered()


def test_the_wait_is_bounded_however_many_passages_match(ask):
    alike = Documents({"a": "\n\n".join("Le cache garde les clés. " + "Du texte. " * 70 for _ in range(9))})
    ask("Que garde le cache ?", documents=alike)
    assert len(ask.read) == 4  # the question alone, two passages, and the short answer


def test_a_request_for_detail_gets_the_whole_passage_and_no_short_answer(ask):
    grounding = ask("Explique en détail ce que garde le cache.", logprob=-9)
    assert grounding.passages[0].text in grounding.source


def test_a_question_on_another_subject_costs_no_work_of_the_model(ask):
    assert not ask("Quel alchimiste vénitien inventa le cache ?", lead=30).found and not ask.read


@pytest.mark.parametrize("question", ["Que garde le cache ?", "What about the cache?"])
def test_a_real_engine_takes_every_prompt(large, monkeypatch, question):
    monkeypatch.setattr(reading, "LARGE", reading.LARGE._replace(offset=100))
    answer = COURSE.ask(large, question, Sampling(0, max_new_tokens=4))
    assert answer.found and answer.quote in answer.passage.text
