"""What a question asks for: a fact, a longer explanation, or the whole document. It may lean on the turn before."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ..chat.language import reply_language
from ..text.prompts import Message, message_text
from .terms import plain_words, question_terms, terms

# The patterns read plain words: lower case, with no accents and no punctuation.
SUMMARY = re.compile(
    r"\b(resum\w*|synthe[st]\w*|summar\w*|sum up|overview|outline|tl ?dr|vue d ensemble|grandes lignes|l essentiel"
    r"|de quoi (\w+ )?(parle|traite|s agit)\w*|que (contient|contiennent|dit|raconte)|about$|cover$|plan|contenu"
    r"|(points?|idees?|themes?|sujets?|notions?) (cles?|principa\w+|importante?s?|essentiel\w*|abordee?s?)|le sujet"
    r"|(main|key) (points?|ideas?|topics?|themes?))\b"
)
# These ask for a summary of a document, as in "le plan du cours". Elsewhere they are a subject: "le plan d'exécution".
SUMMARY_NOUNS = ("plan", "contenu", "le sujet")
WHOLE = terms(
    "tout toute entier ensemble document fichier texte cours pdf polycopié support note fiche article page joint "
    "bref brièvement court rapide petit all whole entire file text course handout lecture attached attachment brief "
    "briefly short quick write make écris rédige fais français anglais french english"
)
LONGER = re.compile(
    r"\b(en details?|detaille\w*|^developpez?|longuement|davantage|dis m en plus|pas a pas"
    r"|etape par etape|in (more )?(detail|depth)|detailed|elaborate|tell me more|step by step"
    r"|(en|in) (un |a )?paragraph\w*"
    r"|(en|in) (\d+|trois|quatre|cinq|quelques|three|four|five|a few) (phrases|lignes|points|sentences|lines))\b"
)
FILLER = re.compile(
    r"\b(combien de temps|en cas de|en (termes|mots) simples|how long|in simple (terms|words)"
    r"|(partie|section|chapitre|passage|part|chapter) (sur|about|on)|^(fais|faites|ecris|redige|write|make))\b"
)
# "Et avec le cache ?" and "Why is it slow?" lean on the turn before. "Pourquoi le cache est-il utile ?" does not.
LEANING_START = re.compile(r"(et|mais|alors|donc|and|but|so|what about|how about)\b")
PRONOUN = re.compile(
    r"\b(ca|cela|celui|celle|ceux|son|sa|ses|leurs?|ils?|elles?|it|its|they|them|their|he|she|his|her|that$|this$)\b"
)
# These three read the question as it was typed.
IMPERSONAL = re.compile(r"(?i)\b(faut.il|il faut|y a.t.il|il y a|(se passe|existe|fait)(.t)?.il|s.il (te|vous))\b")
INVERTED_VERB = re.compile(r"\w+-(t-)?(?=(il|elle)s?\b)")
PROPER = re.compile(r"(?<![.!?]\s)(?<=[\s'’])[A-ZÀ-Ý\d][\w-]*")
COURTESY = set(
    plain_words("bonjour bonsoir salut merci beaucoup d'accord au revoir ok super hello hi thanks thank you bye")
)
TURNS_BACK = 3


@dataclass(frozen=True)
class Question:
    text: str
    language: str
    terms: list[str]
    earlier: str = ""  # the questions that it leans on, if it is a follow-up
    wants_more: bool = False  # than a sentence or two
    wants_summary: bool = False  # of the whole or of a part

    @property
    def in_full(self) -> str:
        return f"{self.earlier} {self.text}".strip()

    @property
    def is_courtesy(self) -> bool:
        """Whether it only greets or thanks, and so asks nothing of any document."""
        return set(plain_words(self.text)) <= COURTESY

    @property
    def proper_terms(self) -> list[str]:
        """Those that are names or numbers. A paraphrase changes the other words, but not these."""
        written = [] if self.text.isupper() else terms(" ".join(PROPER.findall(self.text)))
        return [term for term in self.terms if term in written]

    @property
    def earlier_terms(self) -> list[str]:
        return [term for term in _subject(self.earlier, self.language) if term not in self.terms]

    def is_about_all(self, names: Collection[str]) -> bool:
        """A request such as "Résume le cours" is about the whole, and "Résume la partie sur le cache" is not."""
        has_cue = bool(SUMMARY.search(" ".join(plain_words(self.text))))
        return has_cue and set(self.terms) <= {*WHOLE, *terms(" ".join([*names, *SUMMARY_NOUNS]))}

    def names(self, document: str) -> bool:
        return not set(self.terms).isdisjoint(set(terms(document)) - set(WHOLE))


def read_question(messages: Sequence[Message], fallback_language: str = "en") -> Question:
    """Describe the last question of a conversation."""
    *before, text = (message_text(message) for message in messages if message.get("role") == "user")
    before = [each for each in before if not set(plain_words(each)) <= COURTESY]
    language, plain = reply_language(messages, fallback_language), " ".join(plain_words(text))
    earlier: list[str] = []
    latest = text
    while before and len(earlier) < TURNS_BACK and _is_follow_up(latest, language):
        latest = before.pop()
        earlier.append(latest)
    summary = any(cue[0] not in SUMMARY_NOUNS for cue in SUMMARY.finditer(plain))
    # The oldest question of a chain names its subject, and the newest one gives the form of what is asked.
    leaned_on = " ".join(dict.fromkeys(earlier[-1:] + earlier[:1]))
    return Question(text, language, _subject(text, language), leaned_on, bool(LONGER.search(plain)), summary)


def _subject(text: str, language: str) -> list[str]:
    """Return the terms of a question, less those that only say how to answer."""
    plain = FILLER.sub("", LONGER.sub("", " ".join(plain_words(text))))
    rest = question_terms(SUMMARY.sub("", plain), language)
    return rest if re.search("resum|summar", plain) or set(rest) <= set(WHOLE) else question_terms(plain, language)


def _is_follow_up(text: str, language: str) -> bool:
    plain, own = " ".join(plain_words(text)), _subject(text, language)
    if LEANING_START.match(plain) or not (own or SUMMARY.search(plain)):
        return True
    plain = " ".join(plain_words(INVERTED_VERB.sub("", IMPERSONAL.sub("", text))))
    pronoun = PRONOUN.search(FILLER.sub("", plain))
    # A pronoun that comes after a noun stands for that noun.
    return bool(pronoun and len(own) <= 4 and not question_terms(pronoun.string[: pronoun.start()], language))
