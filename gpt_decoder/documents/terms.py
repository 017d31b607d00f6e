"""The terms that a search compares: the words that carry meaning, without their accents and endings."""

import re
import unicodedata
from functools import lru_cache

STEM_LENGTH = 6
PLURAL = re.compile(r"(?<=...)[sx]$")
ENDING = re.compile(r"(?<=...)(e+|er|ent|ait|aient|ant|ing|ed|ie|ied|y)$")
FUNCTION_WORDS = {
    "fr": """
        a ai as au aux avaient avait avec avez avons c ca ce cela celle celui ces cet cette combien comment d dans de
        des doit dois donc du elle elles en es est et etaient etait ete etre eux fait faire faut fut il ils j je l la
        laquelle le lequel les lesquelles lesquels leur leurs lui m ma mais me mes moi mon n ne nos notre nous on ont
        ou par pas peut peux pour pourquoi qu quand que quel quelle quelles quels qui quoi s sa se sera ses si soit
        son sont suis sur t ta te tes toi ton tu un une vos votre vous y
    """,
    "en": """
        a about am an and are as at be been by can could did do does for from had has have he her him his how i if in
        into is it its many me much my of on or our s she should so t that the their them there these they this those to
        us was we were what when where which who whom whose why will with would you your
    """,
}
# These words say that the reader wants an answer, and not what it is about.
ASKING_WORDS = """
    appelle bonjour consiste decris definir definis definition dire dis donne donnez effet exactement explique
    expliquer expliquez fonctionne fonctionnent marche merci nomme parle passe plait role sert servent signifie
    simplement stp svp utilise utilisent utiliser veut
    called define describe effect exactly explain give happen happens hello mean meaning means need please purpose
    simply tell thanks use used work works
"""
STOP_WORDS = {language: frozenset(f"{listed} {ASKING_WORDS}".split()) for language, listed in FUNCTION_WORDS.items()}


def plain_words(text: str) -> list[str]:
    """Return the words in lower case, with no accents. An apostrophe separates words, so "l'eau" gives "eau"."""
    text = unicodedata.normalize("NFKD", text.casefold().replace("œ", "oe").replace("æ", "ae"))
    return re.findall(r"[^\W_]+", re.sub("[\u0300-\u036f\xad]", "", text))


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """One rough rule serves both languages. Snowball's stemmers find no more answers, and they need the accents."""
    if word.isdigit():
        return word
    singular = PLURAL.sub("", re.sub("(?<=..[^e])aux$", "al", word))
    return ENDING.sub("", PLURAL.sub("", ENDING.sub("", singular)))[:STEM_LENGTH]


def terms(text: str) -> list[str]:
    return [stem(word) for word in plain_words(text)]


def question_terms(question: str, language: str) -> list[str]:
    """Return each term once, less the function words of the question's language: "an" is a noun in French."""
    return list(dict.fromkeys(stem(word) for word in plain_words(question) if word not in STOP_WORDS[language]))


@lru_cache(maxsize=50_000)
def _trigrams(word: str) -> frozenset[str]:
    spaced = f" {word} "
    return frozenset(spaced[start : start + 3] for start in range(len(word)))


def likeness(word: str, other: str) -> float:
    """From 0 to 1, by the groups of three letters that they share. It links words that `stem` keeps apart."""
    if word.isdigit():  # 1852 is not almost 1853
        return float(word == other)
    first, second = _trigrams(word), _trigrams(other)
    return (2 * len(first & second) / (len(first) + len(second))) ** 2  # The square makes a chance overlap negligible.
