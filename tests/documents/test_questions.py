import pytest

from gpt_decoder.documents.questions import read_question


def read(*questions):
    return read_question([{"role": "user", "content": question} for question in questions])


@pytest.mark.parametrize(
    ("text", "follows"),
    [
        ("Et avec le cache ?", True),
        ("Pourquoi ?", True),
        ("Combien de temps dure-t-il ?", True),
        ("Quelle est sa taille ?", True),
        ("Why is it slow?", True),
        ("Explique en détail.", True),
        ("Le cache est-il utile ?", False),
        ("Que faut-il apporter ?", False),
        ("What is the cache?", False),
        ("Résume le document.", False),
    ],
)
def test_only_a_follow_up_leans_on_the_turn_before(text, follows):
    assert read("Parle du masque.", "Merci !", text).earlier == ("Parle du masque." if follows else "")


@pytest.mark.parametrize(
    ("text", "whole"),
    [
        ("Résume ce document en trois phrases.", True),
        ("De quoi parle le PDF ?", True),
        ("Quels sont les points clés du cours ?", True),
        ("Peux-tu faire un résumé de tp2.pdf ?", True),
        ("What is this document about?", True),
        ("Summarize it.", True),
        ("Quel est le plan du cours ?", True),
        ("Quel est le contenu de tp2.pdf ?", True),
        ("Résume la partie sur le cache.", False),
        ("Comment voir le plan d'exécution ?", False),
        ("Quand a lieu le cours ?", False),
    ],
)
def test_a_request_about_the_whole(text, whole):
    assert read(text).is_about_all(["tp2.pdf"]) == whole


def test_a_plan_that_is_the_subject_asks_for_no_summary():
    assert not read("Comment voir le plan d'exécution ?").wants_summary
    assert read("Résume la partie sur le plan d'exécution.").wants_summary
