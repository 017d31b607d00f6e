"""The words that tell, in running text, where a date starts and whether a number is a year."""

# These stand inside one date, as in "3 de marzo del año 1850" and "la fin des années 1870".
INNER_WORDS = frozenset(
    "de du des d l ' la le les of the del dell di do da dos van der den dem el los il het jour day dia dias mois mes "
    "mese annee ano anno year jahr jahres jaar".split()
)
DAY_ENDINGS = frozenset("er re e eme ieme st nd rd th o ° ter ten te tes de ste s".split())
PLURAL_CENTURIES = frozenset("siecles centuries siglos jahrhunderte jahrhunderten secoli seculos eeuwen".split())
# A number after one of these is a year, unless a unit follows.
TIME_WORDS = frozenset(
    "en in im em nel depuis since seit sinds annee an year jahr jahre ano anno jaar until till courant during".split()
)
OTHER_PREPOSITIONS = frozenset("a au aux al on dans zum zur".split())
# A number after one of these is a count or a measure.
AMOUNTS = frozenset(
    """
    plus pres moins quelque quelques total somme nombre prix cout coute montant loyer salaire altitude hauteur longueur
    largeur profondeur superficie population capacite effectif distance poids tirage score code more over some nearly
    sum price cost costs amount height length elevation area weight mas unos precio altura mehr preis hohe oltre prezzo
    altezza mais preco meer ruim prijs hoogte telephone phone postal
    """.split()
)
# These end in "s" or "x", and are no plural nouns.
NOT_PLURALS = frozenset(
    """
    sous puis mais alors lors sans vers plus ils elles ses ces nous vous leurs plusieurs tous toutes certains mis pris
    fois jamais toujours travers chez was is has his this its as thus whereas besides saw pois tras als aus bis es
    """.split()
)
STREETS = frozenset(
    """
    rue avenue av ave boulevard bd blvd place allee quai square cours impasse chemin route street st road lane drive
    calle avenida plaza paseo strasse str platz via viale piazza corso rua praca largo straat plein laan
    """.split()
)
# Most words of doubt describe something else in a sentence. These, like adverbs, describe the date.
DOUBTING_A_DATE = frozenset(
    "peut etre sans doute perhaps maybe wohl forse talvez quiza quizas misschien prob vmtl ?".split()
)
NOT_QUALIFYING = (
    "limit",
    "pres",
    "voisin",
    "proch",
    "approch",
    "aube",
    "sul",
    "tegen",
    "min",
    "max",
    "moins",
    "least",
    "estim",
    "calc",
    "cal",
    "est",
    "from",
    "to",
    "dal",
    "near",
    "sobre",
    "present",
    "start",
    "pass",
    "succ",
    "subseq",
)
# "Later" and "plus tard" are bounds only before "than".
COMPARATIVES = frozenset(
    "later earlier afterwards tard tot spater fruher tarde tardi eerder auparavant danach daarna".split()
)
