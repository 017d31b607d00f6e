import pytest

from gpt_decoder.chat.catalog import GRANITE, profile
from gpt_decoder.chat.language import language_of, reply_language, with_system_prompt


def asked(*questions):
    return [{"role": "user", "content": question} for question in questions]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Define entropy.", "en"),
        ("Solve 3x = 12.", "en"),
        ("Who was Molière?", "en"),
        ("Translate into French: le chat dort sur le lit de la maison", "en"),
        ("Donne-moi trois conseils pour réviser.", "fr"),
        ("resous 3x = 12", "fr"),
        ("Le cache", "fr"),
        ("Qui chante Over the Rainbow", "fr"),
        ("Qu’est-ce qu’un beam search ?", "fr"),
        ("Traduis en français : the cat sleeps on the bed of the house", "fr"),
        ("¿Cuál es la capital de Francia?", "other"),
        ("2 + 2", None),
        ("", None),
    ],
)
def test_the_language_of_a_message(text, language):
    assert language_of(text) == language


def test_a_message_with_no_clue_takes_the_conversations_language_and_then_the_pages():
    assert reply_language(asked("Why?", "Pourquoi ?", "2 + 2"), "en") == "fr"
    assert [reply_language(asked("2 + 2"), page) for page in ("en", "fr")] == ["en", "fr"]


def test_the_default_system_prompt_follows_the_question_and_yields_to_the_users():
    defaults = profile(GRANITE).system_prompt
    assert with_system_prompt(GRANITE, asked("Pourquoi ?"), " ", "en")[0]["content"] == defaults["fr"]
    assert with_system_prompt(GRANITE, asked("Why?"), None, "fr")[0]["content"] == defaults["en"]
    assert with_system_prompt(GRANITE, asked("Why?"), "Be brief.")[0]["content"] == "Be brief."
    assert with_system_prompt("another/model", asked("Why?")) == asked("Why?")
