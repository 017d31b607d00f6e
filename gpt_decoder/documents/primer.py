"""Our own few pages on decoders, which the page's chat consults. Any other question must pass them by."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

from ..display.language import say
from ..engine.engine import Engine
from .evidence import find_evidence
from .grounding import Grounding, ground
from .index import Index
from .pages import Page
from .passages import split_document
from .questions import Question
from .terms import plain_words, terms

# Both patterns read plain words. A question that matches neither is not about decoders.
JARGON = re.compile(
    r"\b(logits?|softmax|token\w*|jetons?|perplexit\w+|top ?[kp]|min ?p|kl|kullback|kv|[gm]qa|bpe|rope|gpt|llms?|int8"
    r"|embeddings?|prefill|preremplissage|autoregressi\w+|nucleus|teacher forcing|beam (search|width)|causale?"
    r"|(self|auto|cross|paged) attention|attention (croisee|heads?|scores?|weights?)|(tetes?|scores?|poids) d attention"
    r"|multi (tetes?|head|requetes?|query)|entropie croisee|cross entropy|decodage|decoding|(par|en) faisceaux?"
    r"|modeles? de lang(ag|u)e|language models?|loss function|fonction de (perte|cout))\b"
)
# These words have other meanings, as in "the temperature of the Sun", so the primer must hold the whole question.
EVERYDAY = re.compile(
    r"\b(attention|masques?|masks?|masking|masquage|temperatures?|caches?|caching|pertes?|loss|[de][en]code[u]?rs?"
    r"|transformers?|glouton\w*|greedy|faisceau|echantillonnage|sampling|graine|seed|plongements?|quanti[fsz]\w*ation"
    r"|fenetre glissante|sliding window|repetition|position\w* encod\w+|encodage|requetes?|quer(y|ies))\b"
)
EVERYDAY_COVERAGE = 0.75
# A question in the field gets the primer more easily, because the model alone knows next to nothing of it.
IN_FIELD_SUPPORT = 0.45
# In "Qu'est-ce que la température d'un LLM ?", the last word only says which temperature is meant.
FIELD = terms("LLM IA AI modèle model langage language transformer GPT décodeur decoder réseau neurones neural network")


@cache
def primer_index(language: str) -> Index:
    text = (Path(__file__).with_name("primers") / f"{language}.md").read_text(encoding="utf-8")
    return Index(split_document(say("documents.primer")[language], [Page(text)]))


def consult_primer(engine: Engine, question: Question) -> Grounding | None:
    """Return None if the primer does not cover the question. Most questions are ruled out with no work of the model."""
    plain, index = " ".join(plain_words(question.in_full)), primer_index(question.language)
    technical, everyday = JARGON.search(plain), EVERYDAY.search(plain)
    if not (technical or everyday) or question.is_about_all(()):
        return None
    subject = [term for term in question.terms if term not in FIELD]
    in_field = technical or 0 < len(subject) < len(question.terms)
    if subject and any(pattern.search(" ".join(_words_of(subject, plain))) for pattern in (JARGON, EVERYDAY)):
        question = replace(question, terms=subject)
    if not in_field and not any(each.coverage >= EVERYDAY_COVERAGE for each in find_evidence([index], question)):
        return None
    grounding = ground(engine, [index], question, IN_FIELD_SUPPORT if in_field else None, quick=True)
    if not grounding.found:
        return None
    heading = grounding.passages[0].heading  # its synonyms in brackets serve the search, and would distract the model
    return replace(grounding, source=grounding.source.replace(heading, heading.partition(" (")[0], 1))


def _words_of(subject: list[str], plain: str) -> list[str]:
    return [word for word in plain.split() if terms(word)[0] in subject]
