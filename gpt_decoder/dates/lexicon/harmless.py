"""What shows that a number beside a date is something else: a time, a page, a price, a measure."""

import re

LABELS = frozenset(
    """
    n no nr num numero nummer # § vol volume tome tomo t p pp page pages pag pagina blz s seite f fol folio ms mss cod
    art article ref rif inv id cote lot dossier case ticket episode folge aflevering semaine week semana settimana kw
    chapitre chapter capitulo capitolo kapitel hoofdstuk salle room sala raum kamer part teil deel heft band bd az zr
    zaak prot doc fascicolo expediente processo tel fax isbn issn sku age aged agee box boite carton bp cedex
    """.split()
)
# The number after one of these may be its year, as in "édition 1850".
DATED_LABELS = frozenset(
    """
    issue ausgabe edition edicao editie jaargang rev version ver build release ley lei loi legge decret decreto facture
    invoice factura fattura fatura factuur rechnung commande order
    """.split()
)
UNITS = frozenset(
    """
    m km cm mm m2 km2 m3 ha g kg t l ml w kw mw kwh rpm px kb mb gb kcal x % € $ £ ° eur usd chf gbp euro euros dollar
    dollars franc francs livres pounds metre metres meter meters metri metros kilometre kilometres pieds feet ft miles
    hectare hectares tonne tonnes tons litres pages pp ex exemplaires copies pcs hab habitants inhabitants einwohner
    habitantes abitanti inwoners personnes people hommes soldats soldiers million millions milliard milliards views
    """.split()
)
CURRENCIES = frozenset("€ $ £".split())
# These abbreviations often stand before a date, and say what happened then.
EVENT_ABBREVIATIONS = frozenset(
    """
    b d m bap bapt bur chr geb gest get verh begr ged overl dat sig sign pub publ ed impr repr exh acq fl dec inh
    empf eing exp doc dd nat ob cop rec reg
    """.split()
)

# These may follow a year, in lower case, and leave it as it is.
REMARKS = frozenset(
    """
    par chez sur sous avec pour te door met bij por con com per presso bei mit with for near
    lacunes lacunaire incomplet original originaux originale minute brouillon manuscrit imprime photographie naissance
    deces mariage bapteme birth death marriage baptism draft manuscript photograph signed dated inscribed built made
    painted written born died nascita morte nacimiento muerte inclus inclusive statt
    """.split()
)
# A German or Dutch participle follows its year, as in "1850 erbaut".
PARTICIPLE = re.compile(r"(?:ge|be|ver|ent|over|op|er(?!schl))[a-z]{2,}(?:t|d|en)")

_HOUR, _MINUTE = r"(?<![\d:])(?:[01]?\d|2[0-4])", r"[0-5]\d"
_ZONE = r"(?: ?\(?(?:z|ut|utc|gmt|[a-z]{1,3}[st]t|[a-z]{1,2}t)\b\)?)?(?: ?(?:gmt|utc)?[+-]\d\d?(?::?\d\d)?(?!\d))?"
_HOUR_WORD = (
    r"h|u|hs|hrs?|uhr|uur|heures?|horas?|hours|o'clock|[ap]\. ?m\b\.?|[ap]m|[ei]n punto|du (?:matin|soir)|de l'apres"
    r"|in the (?:morning|afternoon|evening)|(?:de la|da) (?:tarde|manana|manha|noche|noite)|di sera"
    r"|del (?:mattino|pomeriggio)|'s (?:morgens|avonds)"
)
_AT = r"a|at|@|um|gegen|ab|alle|all'|ore|om|rond|vanaf|las|la|as|pelas|vers|des|around|by|past|to|halb|half|over|en"

# In the text that these patterns see, each character that the transcript accounts for is "¤".
TIME = re.compile(
    rf"""(?: \d\d?:\d\d (?::\d\d)? (?:[.,:]\d+)? (?:\ ?(?:{_HOUR_WORD.replace(" ", "[ ]")}|[ap])(?![a-z]))?
           | {_HOUR} (?:\.?{_MINUTE}){{0,2}} (?:[.,:]\d+)? \ ?(?:{_HOUR_WORD.replace(" ", "[ ]")})(?![a-z])
             (?:\ ?\d\d?(?!\d) (?:\ ?(?:min|m)\ ?(?:\d\d?\ ?s)?)?)?
         ) {_ZONE.replace(" ", "[ ]")}""",
    re.VERBOSE,
)
# These look too much like a day and a month, so they are believed only beside a complete date.
TIME_OF_A_DAY = re.compile(
    "|".join(
        (
            rf"(?:{_HOUR}\.{_MINUTE}(?:\.{_MINUTE})?(?:[.,:]\d+)?[ap]?|(?<![a-z])(?:{_AT}) ?{_HOUR}(?:\.?{_MINUTE})?"
            rf"(?: (?:y|e|et) \d\d?)?[ap]?(?!\d)|{_HOUR}[ap](?![a-z])|{_HOUR} (?:y|e|past|voor) \d\d?(?!\d)){_ZONE}",
            rf"(?<=¤)(?:t\d\d|[ _:-]{_HOUR}(?=([.-]?){_MINUTE}\1{_MINUTE}))(?:[.:-]?\d\d){{0,2}}(?:[.,:]\d+)?{_ZONE}",
            rf"(?<=¤{{10}}):{_MINUTE}(?::{_MINUTE})?{_ZONE}|\d\d? (?:voor|over|past|nach|vor) [a-z]",
            rf"(?<=¤{{8}})[ _-]{_HOUR}{_MINUTE}(?!\d)",
            rf"(?<=¤)[ _-]?(?:0\d|1[0-4]|2[1-4]){_MINUTE}(?!\d){_ZONE}",
            r"(?:(?<=[¤ ])|gmt|utc)[+-](?:0\d|1[0-4]):?(?:00|30|45)(?!\d)|(?<=¤)\+\d\d$",
        )
    )
)
# A reference holds more digits in a row than a date does, or mixes them with letters. A version has dots.
CODE = re.compile(
    r"(?:\d+[-/.])*(?<!\d)\d{5,}(?:[-/.]\d+)*|(?<![a-z])[a-z]+-\d+-\d+|\bv\d+(?:[.-]\d+)*|\[\d+(?:\.\d+)+(?:-\d)?\]"
    r"|\b\d+(?:\.\d+){3}\b|\b[a-z]+/\d\.\d|_v?\d{1,3}(?=\.[a-z]|$)|(?:gmt|utc)[+-]\d+(?::\d\d)?"
)
FOOTNOTE = re.compile(r"\[\d{1,3}\]|\(\d{1,2}\)")
COMPACT_DAY = re.compile(r"(?:1[4-9]|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d")
