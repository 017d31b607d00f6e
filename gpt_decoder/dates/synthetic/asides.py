"""Numbers and names that stand beside a date, and are no part of it: an age, a version, a case number.

They go around partial dates too, so that "Issue 14, May 2020" stays a month and "Issue 14, 3 May 2020" is a day.
"""

import datetime

from babel.dates import format_timedelta

from ..lexicon.old_words import roman
from .formats import Writer
from .phrases import by_language
from .words import in_words, ordinary_word

SERIAL_NUMBERS = (
    "N",
    "N",
    "1N",
    "2N",
    "NN",
    "NNN",
    "NNNN",
    "NNNNN",
    "N.NNN",
    "NN/NN",
    "NNN/20NN",
    "NN-NNN",
    "0NNN-NNNN",
)
VERSIONS = ("N", "N.N", "N.NN", "N.N.N", "N.N.N", "N.NN.N", "0.N.N-N")
COUNTERS = by_language(
    "n°|no|numéro|vol.|tome|p.|page|art.|loi n°|décret n°|réf.|dossier|épisode|semaine|chapitre|salle|lot",
    "no.|no|#|vol.|volume|issue|p.|page|ref.|case no.|episode|week|chapter|room|part|edition|ticket|rev.",
    "n.º|núm.|número|vol.|tomo|pág.|art.|ley|decreto|ref.|expediente|semana|capítulo|sala",
    "Nr.|Heft|Band|Bd.|S.|Seite|Az.|Ausgabe|Folge|KW|Kapitel|Raum|Teil|ZR|§",
    "n.|n°|numero|vol.|pag.|art.|legge n.|doc. n.|rif.|prot.|fascicolo|settimana|capitolo",
    "n.º|nº|número|vol.|pág.|art.|lei nº|decreto nº|ref.|processo|edição|semana|capítulo",
    "nr.|nummer|jaargang|deel|blz.|art.|ref.|zaak|aflevering|week|hoofdstuk|kamer|editie",
)
TALLIES = by_language(
    "{n} ans|à {n} ans|à l'âge de {n} ans|âgée de {n} ans|en {n} exemplaires|{n} commentaires|{n} min de lecture",
    "age {n}|aged {n}|aged {n}|at the age of {n}|{n} years old|in {n} copies|{n} comments|{n} min read|{n} KB",
    "{n} años|a los {n} años|a la edad de {n} años|en {n} ejemplares|{n} comentarios",
    "{n} Jahre|mit {n} Jahren|im Alter von {n} Jahren|in {n} Ausfertigungen|{n} Kommentare",
    "{n} anni|a {n} anni|all'età di {n} anni|in {n} copie|{n} commenti",
    "{n} anos|aos {n} anos|com {n} anos de idade|em {n} vias|{n} comentários",
    "{n} jaar|{n} jaar oud|op {n}-jarige leeftijd|in {n} exemplaren|{n} reacties",
)
NAMED_LIKE_MONTHS = (
    "Rio de Janeiro",
    "Rio de Janeiro",
    "Marco {word}",
    "di Marco {word}",
    "Julio {word}",
    "April {word}",
    "June {word}",
    "Jan {word}",
    "August {word}",
    "by {word} May",
    "{word} del Mar",
    "{word} am Main",
)
MACHINE_WRAPPINGS = (
    "#{date}#",
    '{{"{word}": "{date}"}}',
    '<{word} {word}="{date}">',
    "<{word}>{date}</{word}>",
    "{word}='{date}';",
    "expires={date}; path=/",
    "not after : {date}",
    "notAfter={date}",
    "N DATE {date}",
    "{word}-{date}.tar.gz",
    "{word}_{date}_vN.xlsx",
    "{word}_{date}_0NN.mp4",
    "{word} {date} (N).pdf",
    "{word}_{date}_1N2N3N.jpg",
    "{word} {date} at 2N.1N.0N.png",
    '1NN.N.N.N - - [{date}] "GET /{word} HTTP/1.1" NNN NNN',
)


def _serial_number(writer: Writer) -> str:
    label = writer.pick(COUNTERS) + writer.random.choice((" ",) * 5 + ("",))
    return label + writer.fill(writer.random.choice(SERIAL_NUMBERS))


def _version(writer: Writer) -> str:
    shape = writer.random.choice(VERSIONS)
    labels = ("v{}", "v{}", "version {}", "[v{}]", *(("[{}]", "## [{}]") if "." in shape else ("Q{}", "H{}")))
    return writer.random.choice(labels).format(writer.fill(shape))


def _tally(writer: Writer) -> str:
    random = writer.random
    if writer.chance(0.25):
        elapsed = datetime.timedelta(hours=-(2 ** random.uniform(0, 20)))
        return format_timedelta(elapsed, add_direction=True, locale=writer.language)
    count = random.randint(2, random.choice((12, 99, 99)))
    return writer.pick(TALLIES).format(n=in_words(random, count, writer.language) if writer.chance(0.15) else count)


def with_document_number(writer: Writer, text: str) -> str:
    """70451923/18.03.2024, as registries number their papers."""
    random = writer.random
    number = "N" * random.randint(3, 10)
    number = writer.fill(
        random.choice((number, number, number, f"nr. {number}", f"FA{number}", "AB-20NN-NNNN", "NN/NNNNN"))
    )
    if writer.chance(0.1):
        return writer.fill(f"{{}} - {roman(random.randint(1, 12))} ZR NN/NN").format(text)
    return random.choice(("{n}/{t}",) * 6 + ("{n} / {t}", "{n}_{t}", "{n}-{t}", "{t}/{n}")).format(n=number, t=text)


def with_label(writer: Writer, text: str) -> str:
    return writer.random.choice(("{}, {}", "{}, {}", "{} ({})", "{}: {}")).format(_serial_number(writer), text)


def with_aside(writer: Writer, text: str) -> str:
    random, word = writer.random, ordinary_word(writer.random, writer.language)
    kind = random.random()
    if kind < 0.15:
        return writer.fill(random.choice(MACHINE_WRAPPINGS)).format(date=text, word=word)
    if kind < 0.24:
        return random.choice(NAMED_LIKE_MONTHS).format(word=word) + random.choice((", ", ", ", " - ")) + text
    if kind < 0.55:
        aside = random.choice((_serial_number, _serial_number, _version))(writer)
        return random.choice(("{}, {}", "{}, {}", "{} ({})", "{} - {}", "{}: {}", "{} {}")).format(aside, text)
    if kind < 0.59:  # a footnote, or a bare age
        return text + writer.fill(random.choice(("[N]", " [NN]", " (NN)")))
    aside = random.choice((_serial_number, _serial_number, _version, _tally, _tally, _tally, _tally))(writer)
    shape = random.choice(("{} ({})", "{} ({})", "{}, {}", "{}, {}", "{}; {}", "{} - {}", "{} | {}", "{} {}"))
    return shape.format(text, aside)
