import pytest

from gpt_decoder import Documents
from gpt_decoder.documents.terms import likeness

FILLING = (
    "Ce paragraphe continue avec une phrase ordinaire, qui lui donne assez de longueur pour former seul un passage."
)


def best(query, *blocks):
    text = "\n\n".join(block if block.startswith("#") else f"{block} {FILLING}" for block in blocks)
    return Documents({"a": text}).search(query)[0].text.removesuffix(f" {FILLING}")


@pytest.mark.parametrize("order", [1, -1])
def test_a_word_of_the_same_family_counts(order):
    blocks = ["La salle attend son démontage.", "La salle attend son aménagement."][::order]
    assert "aménagement" in best("Quelle salle sera réaménagée ?", *blocks)


@pytest.mark.parametrize("order", [1, -1])
def test_a_passage_takes_its_subject_from_its_neighbours(order):
    sections = [
        ["# Un", "Voici le stage.", "Le rapport compte vingt pages."],
        ["# Deux", "Voici le projet.", "Le rapport compte trente pages."],
    ][::order]
    assert "trente" in best("Combien de pages compte le rapport du projet ?", *sections[0], *sections[1])


def test_numbers_are_alike_only_when_equal():
    assert (likeness("1852", "1852"), likeness("1852", "1853")) == (1, 0)
    assert likeness("cache", "cache") == 1 > likeness("renovee", "renovation") > likeness("renovee", "journee")
