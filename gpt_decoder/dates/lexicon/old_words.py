"""The words of old records: Roman numerals, Latin, and the French Republican calendar."""

ROMAN_DIGITS = dict(
    zip("M CM D CD C XC L XL X IX V IV I".split(), (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1), strict=True)
)
LATIN_MONTHS = [
    "Januarii Ianuarii Januarij Januarius Januario Januarÿ",
    "Februarii Februarii Februarij Februarius Februario",
    "Martii Martii Martij Martius Martio Marty",
    "Aprilis Aprilis Aprili",
    "Maii Maji Maij Maius Majus Maio",
    "Junii Iunii Junij Junius Iunius",
    "Julii Iulii Julij Julius Iulius",
    "Augusti Augusti Augustus Augusto",
    "Septembris Septembris Septembri",
    "Octobris Octobris Octobri",
    "Novembris Novembris Novembri Nouembris",
    "Decembris Decembris Decembri",
]
# The last four months are named after the numbers 7 to 10, and clerks wrote them so.
NUMBERED_MONTHS = {
    9: ("7", "7", "7", "VII"),
    10: ("8", "8", "8", "VIII"),
    11: ("9", "9", "9", "IX"),
    12: ("X", "X", "10"),
}
NUMBERED_ENDINGS = ("bre", "bre", "bre", "bre", "ber", "bris", "br", "br.", "bro")
_FIRST_TEN = "prima secunda tertia quarta quinta sexta septima octava nona decima".split()
LATIN_DAYS = [
    *_FIRST_TEN,
    "undecima",
    "duodecima",
    *(f"decima {unit}" for unit in _FIRST_TEN[2:9]),
    "vigesima",
    *(f"vigesima {unit}" for unit in _FIRST_TEN[:9]),
    "trigesima",
    "trigesima prima",
]
REPUBLICAN_MONTHS = (
    "vendémiaire brumaire frimaire nivôse pluviôse ventôse germinal floréal prairial messidor thermidor fructidor "
    "complémentaire"  # the five or six days that end the year
).split()
ITALIAN_CENTURIES = "duecento trecento quattrocento cinquecento seicento settecento ottocento novecento".split()


def roman(number: int) -> str:
    letters = ""
    for letter, value in ROMAN_DIGITS.items():
        count, number = divmod(number, value)
        letters += letter * count
    return letters


def additive(numeral: str) -> str:
    """As inscriptions often have it: IIII for IV."""
    for short, long in {"CM": "DCCCC", "CD": "CCCC", "XC": "LXXXX", "XL": "XXXX", "IX": "VIIII", "IV": "IIII"}.items():
        numeral = numeral.replace(short, long)
    return numeral
