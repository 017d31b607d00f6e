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
BEFORE_EARLY_YEARS = frozenset("en an in year jahr ano anno vers".split())
COUNTED = frozenset("f fr frs menschen personen persone mensen personas pessoas".split())
# A number after one of these is a count or a measure.
AMOUNTS = frozenset(
    """
    plus pres moins quelque quelques total somme nombre prix cout coute montant loyer salaire altitude hauteur longueur
    largeur profondeur superficie population capacite effectif distance poids tirage score code more over some nearly
    sum price cost costs amount height length elevation area weight mas unos precio altura mehr preis hohe oltre prezzo
    altezza mais preco meer ruim prijs hoogte telephone phone postal vaut valait avait compte comptait mesure pese passe
    passant poste flight worth
    """.split()
)
# These end in "s" or "x", and are no plural nouns.
NOT_PLURALS = frozenset(
    """
    sous puis mais alors lors sans vers plus ils elles ses ces nous vous leurs plusieurs tous toutes certains mis pris
    fois jamais toujours travers chez was is has his this its as thus whereas besides saw pois tras als aus bis es seine
    ihre diese
    """.split()
)
STREETS = frozenset(
    """
    rue avenue av ave boulevard bd blvd place allee quai square cours impasse chemin route street st road lane drive
    calle avenida plaza paseo strasse str platz via viale piazza corso rua praca largo straat plein laan
    """.split()
)
BEFORE_FIGURATIVE_STREETS = frozenset("en au sur le took take takes".split())  # "au cours du 3 mars"
# Most words of doubt describe something else in a sentence. These, like adverbs, describe the date.
DOUBTING_A_DATE = frozenset(
    "peut etre sans doute perhaps maybe wohl forse talvez quiza quizas misschien prob vmtl".split()
)
# These qualify the date of a cell, and in a sentence they seldom do: "a letter from 1850", "estimé en 1850".
NOT_QUALIFYING = frozenset(
    """
    from to dal dall est cal near sobre sul tegen present starting pres proche voisin aube limite minimum maximum estime
    estimee estimes estimees estimated estimado calculated successivamente subsequently approche
    """.split()
)
NOT_ENDING_A_QUALIFIER = frozenset("moins least cours jours".split())
AFTERTHOUGHTS = frozenset(
    "au at al environ circa onwards".split()
)  # the first word of "1850 au plus tard" and the like
# The words of an open end, such as "à nos jours" and "to the present": its last word, then those that may lead to it.
THE_PRESENT = frozenset(
    "jours hui present today now date heute hoy actualidad presente oggi giorni hoje atualidade heden nu".split()
)
BEFORE_THE_PRESENT = frozenset("' a nos aujourd the la el o nostri".split())
# "Later" and "plus tard" are bounds only before "than".
COMPARATIVES = frozenset(
    "later earlier afterwards tard tot spater fruher tarde tardi eerder auparavant danach daarna".split()
)
