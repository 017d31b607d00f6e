from types import SimpleNamespace

import pytest
from handouts import pdf_bytes
from support import require_download, tiny_model

from gpt_decoder import Documents, Engine, Sampling
from gpt_decoder.chat.catalog import GRANITE
from gpt_decoder.documents import collection
from gpt_decoder.documents.primer import consult_primer
from gpt_decoder.documents.questions import read_question
from gpt_decoder.text.prompts import control_tokens

SHORT = Sampling(temperature=0, max_new_tokens=4)


@pytest.fixture
def course(tmp_path):
    (tmp_path / "cours.pdf").write_bytes(pdf_bytes())
    (tmp_path / "notes.md").write_text(
        "# Animals\n\nThe studies of foxes stopped.\n\n# Élevage\n\nL'éleveur a un cheval."
    )
    return Documents.from_files(tmp_path)


@pytest.fixture
def reader(tokenizer, monkeypatch):
    """A tiny model with a long context. `given` lists the prompts that it replied to."""
    engine = Engine(tiny_model(max_position_embeddings=2048), tokenizer)
    engine.given, new_runs = [], engine.new_runs

    def recording(jobs, *arguments, **options):
        engine.given.extend(tokenizer.decode(engine.encode(prompt)) for prompt, _ in jobs)
        return new_runs(jobs, *arguments, **options)

    monkeypatch.setattr(engine, "new_runs", recording)
    monkeypatch.setattr(engine, "score", lambda *_, **__: [SimpleNamespace(logprobs=[0])])  # its own are noise
    return engine


@pytest.mark.parametrize(
    ("query", "heading", "page"),
    [
        ("AMPHITHEATRES", "Organisation", 1),
        ("la calculatrice", "Évaluation", 2),
        ("evaluation", "Évaluation", 2),
        ("calcultrices", "Évaluation", 2),
        ("d’éleveurs", "Élevage", None),
        ("les chevaux", "Élevage", None),
        ("a study", "Animals", None),
        ('fox" OR (NEAR*', "Animals", None),
    ],
)
def test_search_copes_with_accents_plurals_and_elisions(course, query, heading, page):
    assert [(passage.heading, passage.page) for passage in course.search(query, k=1)] == [(heading, page)]


def test_an_answer_quotes_the_document_and_the_model_gets_that_quote(course, reader):
    answer = course.ask(reader, "Que conserve le cache ?", SHORT)
    assert answer.found and answer.quote.startswith("Le cache conserve") and answer.quote in answer.passage.text
    assert (answer.passage.document, answer.passage.page) == ("cours.pdf", 2)
    assert answer.quote in reader.given[0] and "examen" not in reader.given[0]


def test_a_decline_says_so_in_the_questions_language_and_offers_the_nearest_passage(course, reader):
    answer = course.ask(reader, "Qui corrige et surveille l'examen de rattrapage ?")
    assert (answer.found, answer.quote, answer.passage.heading) == (False, "", "Évaluation")
    assert "pas trouvé" in answer.text and not reader.given
    assert "did not find" in course.ask(reader, "Who won the war?").text


def test_a_follow_up_finds_its_passage_through_the_turn_before(course, reader):
    def asked_after(earlier):
        history = [{"role": "user", "content": earlier}, {"role": "assistant", "content": "."}]
        return course.ask(reader, "Et combien de temps dure-t-il ?", SHORT, history=history).quote

    assert "deux heures" in asked_after("Que compte l'examen ?")
    assert "un semestre" in asked_after("Qui prête des ordinateurs ?")


def test_a_follow_up_with_a_new_subject_is_answered_about_it_or_declined(course, reader):
    history = [{"role": "user", "content": "Quand a lieu le cours ?"}, {"role": "assistant", "content": "."}]
    assert "Le prêt dure" in course.ask(reader, "Et le prêt d'ordinateurs ?", SHORT, history=history).quote
    assert not course.ask(reader, "Et le stage ?", SHORT, history=history).found


def test_a_reply_starts_as_the_sentence_that_defines_its_subject(course, reader):
    assert course.ask(reader, "Qu'est-ce que le cache ?", Sampling(0, max_new_tokens=17)).text == "Le cache conserve"


def test_a_summary_gets_all_that_fits_and_says_when_that_is_not_all(course, reader):
    assert "passages" not in course.ask(reader, "Résume le cours.", SHORT).text
    assert "Cauchy" in reader.given[0] and "longueur du texte" in reader.given[0]
    long = Documents({"a": "\n\n".join(f"Paragraphe {number}. " + "Du texte. " * 20 for number in range(100))})
    answer = long.ask(reader, "Résume le document.", SHORT)
    assert "de ses 100 passages" in answer.text and answer.quote in answer.passage.text
    assert "Paragraphe 0." in reader.given[1] and "Paragraphe 8" in reader.given[1]


@pytest.mark.parametrize(
    "asked",
    [
        "Résume la partie sur le projet.",
        "Fais un résumé du chapitre sur le projet",
        "Explique le projet en détail.",
        "Parle-moi du projet",
        "Summarise the section about projet.",
    ],
)
def test_a_request_that_only_names_a_section_gets_that_section(reader, asked):
    text = "# Notes\n\nLe projet compte pour un tiers.\n\n# Le projet\n\nLe projet consiste à entraîner un décodeur."
    answer = Documents({"a": text}).ask(reader, asked, SHORT)
    assert answer.found and answer.passage.heading == "Le projet"


def test_control_tokens_in_a_document_stay_text(reader, tokenizer):
    control = control_tokens(tokenizer)[0]
    text = f"Le cache {control} <think> conserve tout."
    assert Documents({"a": text}).ask(reader, "Que conserve le cache ?", SHORT).quote == text
    Documents({"a": "Le cache conserve tout."}).ask(reader, "Que conserve le cache ?", SHORT)
    hostile, clean = reader.given
    assert hostile.count(control) == clean.count(control) and "<think>" not in hostile


def test_a_base_model_with_a_short_context_still_answers(course):
    answer = course.ask(Engine.from_pretrained("french-tiny", "float32"), "Que conserve le cache ?", SHORT)
    assert answer.found and answer.text


def test_bad_input_names_its_cause(course, reader, monkeypatch):
    for call, cause in [
        (lambda: Documents(["a.pdf"]), "from_files"),
        (lambda: Documents({"a": b"text"}), "must be a string"),
        (lambda: Documents({"a": " "}), "a is empty"),
        (lambda: Documents.from_files([]), "at least one"),
        (lambda: course.search("cache", k=0), "k must be"),
        (lambda: course.ask(reader, " "), "not empty"),
        (lambda: course.ask("Pourquoi ?", reader), "must be an Engine"),
        (lambda: course.ask(reader, "Pourquoi ?", history=["a"]), "chat messages"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()
    monkeypatch.setattr(collection, "MAX_CHARACTERS", 5)
    with pytest.raises(ValueError, match="too much text"):
        Documents({"a": "abc", "b": "abc"})


@pytest.mark.parametrize(
    ("question", "heading"),
    [
        ("Qu'est-ce qu'un masque causal ?", "Masque causal (attention masquée)"),
        ("What is the temperature of an LLM?", "Temperature"),
        ("Quelle est la température du Soleil ?", None),
        ("Qu'est-ce qu'une fonction ?", None),
        ("Define entropy.", None),
    ],
)
def test_the_primer_takes_only_its_own_subjects(reader, question, heading):
    grounding = consult_primer(reader, read_question([{"role": "user", "content": question}]))
    assert (grounding and grounding.passages[0].heading) == heading


@pytest.mark.slow
def test_granite_answers_from_a_handout_and_declines_what_it_lacks(course):
    require_download(GRANITE)
    engine = Engine.from_pretrained(GRANITE)
    assert "deux heures" in course.ask(engine, "Combien de temps dure l'examen ?").text
    assert not course.ask(engine, "Quel manuel faut-il acheter pour le cours ?").found
