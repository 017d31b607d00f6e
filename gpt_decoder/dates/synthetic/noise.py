"""Typos and careless spacing. Case and accents need no examples: the tokenizer folds them away."""

import re
import string
from random import Random

from ..lexicon.names import fold, months_near

KEYBOARD_ROWS = "qwertyuiop asdfghjkl zxcvbnm azertyuiop qsdfghjklm wxcvbn"


def typo(random: Random, word: str) -> str:
    """Drop, double, swap, replace or add one letter. The first letter is nearly always right."""
    index = random.randrange(0 if len(word) > 5 and random.random() < 0.3 else 1, len(word))
    left, letter, right = word[:index], word[index], word[index + 1 :]
    beside = [
        b if a == letter else a for a, b in zip(KEYBOARD_ROWS, KEYBOARD_ROWS[1:], strict=False) if letter in (a, b)
    ]
    slips = [key for key in beside if key != " "] or [letter]
    if len(word) > 4:
        slips += random.choices("aeiou" if letter in "aeiou" else string.ascii_lowercase, k=3)
    slip = random.choice(slips)
    swapped = left + right[:1] + letter + right[1:]
    dropped = left + right
    return random.choice(
        (
            dropped,
            dropped,
            left + letter * 2 + right,
            swapped,
            swapped,
            left + slip + right,
            left + letter + slip + right,
        )
    )


def misspelt_month(random: Random, name: str, month: int) -> str:
    """A typo after which the name is still nearer to its own month than to any other."""
    wrong = typo(random, fold(name))
    return wrong if len(wrong) >= 3 and months_near().get(wrong) == {month} else name


def roughen(random: Random, text: str) -> str:
    """Spoil a text in ways that do not change what it says."""
    if random.random() < 0.06:  # lose spaces, but never one that keeps two numbers apart
        text = re.sub(
            r"(?<=[^\W\d]) (?=\d)|(?<=\d) (?=[^\W\d])|(?<=\D[,.]) |(?<=\d,) ",
            lambda _: random.choice(("", "", " ")),
            text,
        )
    if random.random() < 0.005:
        text = re.sub(r"(?<=[^\W\d]{3}) (?=[^\W\d]{3})", "", text)
    if random.random() < 0.04:
        text = re.sub(r"[,./-]", lambda mark: random.choice(("{}", " {}", "{} ", " {} ")).format(mark[0]), text)
    if random.random() < 0.15:
        text = text.replace("ä", "ae").replace("ö", "oe").replace("ü", "ue").replace("ì", "i'")
    if random.random() < 0.02:  # accents that went through the wrong encoding
        text = random.choice((text.encode().decode("cp1252", "replace"), re.sub(r"[à-ü]\B", random.choice("?�"), text)))
    if random.random() < 0.05:
        text = random.choice(
            (
                "({})",
                "[{}]",
                '"{}"',
                "{}.",
                "{}.",
                "{},",
                "{};",
                "{}!",
                "- {}",
                "* {}",
                "'{}'",
                "<{}>",
                "{}:",
                "📅 {}",
            )
        ).format(text)
    return text
