"""What inventories add to a date: negated bounds, seasons, fractions, corrections and later events."""

from .phrases import by_language

NOT_BEFORE = by_language(
    "pas avant {}|pas avant {}|au plus tôt {}|au plus tôt en {}|{} au plus tôt|non antérieur à {}|pas antérieure à {}"
    "|{} (au plus tôt)|pas plus tôt que {}|en {} au plus tôt|jamais avant {}|terminus post quem {}",
    "not before {}|not before {}|no earlier than {}|not earlier than {}|{} at the earliest|at the earliest {}"
    "|not prior to {}|in or after {}|on or after {}|not until {}|{} at earliest|terminus post quem: {}",
    "no antes de {}|no antes del {}|no anterior a {}|{} como muy pronto|como muy pronto en {}|{} como pronto",
    "nicht vor {}|nicht vor {}|frühestens {}|frühestens {}|nicht früher als {}|(frühestens) {}|frühestens im {}",
    "non prima del {}|non prima di {}|non anteriore al {}|non ante {}|al più presto nel {}|{} al più presto",
    "não antes de {}|não antes de {}|não anterior a {}|no mínimo em {}|{} o mais cedo|o mais cedo em {}",
    "niet voor {}|niet vóór {}|niet eerder dan {}|niet vroeger dan {}|op zijn vroegst {}|ten vroegste {}",
)
NOT_AFTER = by_language(
    "pas après {}|pas après {}|non postérieur à {}|pas postérieure à {}|pas plus tard que {}|terminus ante quem {}",
    "not after {}|not after {}|in or before {}|not after {}|terminus ante quem: {}",
    "no después de {}|no después del {}|no posterior a {}|no más tarde de {}",
    "nicht nach {}|nicht nach {}|nicht später als {}",
    "non dopo il {}|non dopo {}|non posteriore al {}|non post {}|non più tardi del {}",
    "não depois de {}|não após {}|não posterior a {}",
    "niet na {}|niet na {}|niet later dan {}",
)
# With a day these are a deadline, which names that day.
AT_THE_LATEST = by_language(
    "au plus tard {}|au plus tard en {}|{} au plus tard|en {} au plus tard|{} (au plus tard)|{}, au plus tard|d'ici {}"
    "|jusqu'à {}",
    "no later than {}|not later than {}|{} at the latest|at the latest {}|by {} at the latest|up to {}|{} at latest",
    "a más tardar en {}|a más tardar {}|{} a más tardar|como muy tarde en {}|{} como muy tarde",
    "spätestens {}|spätestens {}|bis spätestens {}|spätestens im {}|{} (spätestens)",
    "al più tardi nel {}|al più tardi {}|{} al più tardi|non oltre il {}|entro il {}",
    "o mais tardar em {}|o mais tardar {}|{} o mais tardar|no máximo em {}",
    "uiterlijk {}|uiterlijk in {}|ten laatste {}|op zijn laatst {}|tot en met {}",
)
FROM_THEN_ON = by_language(
    "dès {}|à partir de {}|depuis {}|à compter de {}|{} et après",
    "from {} onwards|since {}|{} and later|as of {}|{} onward",
    "a partir de {}|desde {}|de {} en adelante",
    "ab {}|seit {}|ab {}",
    "a partire dal {}|dal {} in poi",
    "a partir de {}|de {} em diante",
    "vanaf {}|vanaf {}|sedert {}|{} en later",
)
OWN_OBJECTS = by_language(
    "après un|après la|avant le",
    "after a|after the|before the",
    "tras el|antes de la",
    "nach dem|vor der",
    "dopo un|prima della",
    "após o|antes da",
    "na de|voor het",
)
AND = by_language("et", "and", "y", "und|und|u.", "e", "e", "en")
OR = by_language(
    "{} ou {}|{} ou {}|{} ou le {}|soit {} soit {}",
    "{} or {}|{} or {}|either {} or {}",
    "{} o {}|{} o {}|{} ó {}",
    "{} oder {}|{} oder {}|{} od. {}|{} bzw. {}",
    "{} o {}|{} oppure {}",
    "{} ou {}",
    "{} of {}",
)

# One word a season, or several with "/" between them.
SEASONS = by_language(
    "printemps|été|automne|hiver",
    "spring|summer|autumn/fall|winter",
    "primavera|verano|otoño|invierno",
    "Frühjahr/Frühling|Sommer|Herbst|Winter",
    "primavera|estate|autunno|inverno",
    "primavera|verão|outono|inverno",
    "lente/voorjaar|zomer|herfst/najaar|winter",
)
IN_SEASON = by_language(
    "au |en |à l'|l'|durant l'", "in |the |in the ", "en |el |en el ", "im ", "in |nell'", "no |na ", "de "
)
OF_YEAR = by_language(" | | | de ", " | | of |, ", " de | de | del | ", " ", " | del ", " de | de | ", " | | van ")
HALF_YEARS = by_language(
    "semestre", "half|half|half|half-year|semester", "semestre", "Halbjahr", "semestre", "semestre", "halfjaar|semester"
)
QUARTERS = by_language(
    "trimestre|trimestre|trim.", "quarter", "trimestre", "Quartal|Vierteljahr", "trimestre", "trimestre", "kwartaal"
)
# Halves, thirds and quarters, in that order.
FRACTIONS = by_language(
    "moitié|tiers|quart",
    "half|third|quarter",
    "mitad|tercio|cuarto",
    "Hälfte|Drittel|Viertel",
    "metà|terzo|quarto",
    "metade|terço|quartel",
    "helft|derde|kwart",
)
RANKS = by_language(
    "premier/première/1er/1re/1ère/1e|second/seconde/deuxième/2e/2ème/2nde|troisième/3e/3ème|quatrième/4e/4ème",
    "first/1st|second/2nd|third/3rd|fourth/4th",
    "primer/primera/1er/1º|segundo/segunda/2º|tercer/3er/3º|cuarto/4º",
    "erstes/erste/ersten/1./1.|zweites/zweite/zweiten/2./2.|drittes/dritten/3.|viertes/vierten/4.",
    "primo/prima/1°/I|secondo/seconda/2°/II|terzo/3°/III|quarto/4°/IV",
    "primeiro/primeira/1º|segundo/segunda/2º|terceiro/3º|quarto/4º",
    "eerste/1e|tweede/2e|derde/3e|vierde/4e",
)
LAST = by_language("dernier|dernière", "last", "último", "letztes|letzten", "ultimo", "último", "laatste")
OF_PERIOD = by_language(
    " | du | du | de ", " | of | of the ", " del | de ", " | | des ", " | del ", " do | de ", " | van de "
)
EDGES = by_language(
    "début|fin|milieu|mi-|début de|fin de",
    "early|late|mid|mid-|end of|early to mid",
    "principios de|finales de|mediados de|fines de|comienzos de",
    "Anfang|Ende|Mitte|Anfang|Ende|Mitte|Anf.|Mitte bis Ende|Anfang bis Mitte",
    "inizio|fine|metà|inizi",
    "início de|fim de|meados de|finais de",
    "begin|eind|midden|medio",
)

AFTERTHOUGHTS = {
    "{}~": by_language(
        "vers|environ|ca", "circa|about|ca.", "hacia|aprox.", "um|ca.|etwa", "circa", "cerca", "circa|ca."
    ),
    "{}?": by_language(
        "datation incertaine|date incertaine|date supposée|douteux|probable|présumé",
        "date uncertain|doubtful|probable|presumed|probably",
        "fecha incierta|fecha dudosa|probable",
        "Datierung unsicher|fraglich|vermutlich|ungewiss",
        "data incerta|datazione incerta|probabile",
        "data incerta|data provável",
        "datering onzeker|onzeker|vermoedelijk",
    ),
    ":{}": by_language("avant", "before", "antes", "vor", "prima|ante", "antes", "voor"),
    "{}:": by_language("après", "after", "después", "nach", "dopo|post", "depois", "na"),
}
THAT_IS = by_language(
    "i.e.|i.e.|sic, pour|pour|c.-à-d.|en réalité|lire|recte|sic pour",
    "i.e.|i.e.|i. e.|recte|sic, i.e.|actually|sic, for",
    "i.e.|es decir|sic, por",
    "i.e.|i. e.|recte|recte:|vielmehr|richtig:|d.h.|sic! i. e.|eigentlich",
    "i.e.|ma|cioè|recte",
    "i.e.|isto é|aliás",
    "i.e.|d.i.|lees:|recte|d.w.z.",
)
UNDATED = by_language(
    "s.d.|s. d.|sans date|s.l.n.d.", "n.d.|undated", "s.f.", "o.D.|o. D.|o.J.", "s.d.", "s.d.|s/d", "z.j.|z.d."
)
# Copying or showing a work leaves its date as it is.
COPIES = by_language(
    "tirage|tirage de|tiré en|fonte|fondu en|réédité en|réimprimé en|publié en|exposé en|copie de|imprimé en",
    "cast|cast|printed|printed|reprinted|published|exhibited|printed in|reissued|exhibited|?exhibited",
    "impreso en|fundido en|reimpreso en|publicado en|copia de",
    "Abzug|Guss|gedruckt|Nachdruck|gegossen|veröffentlicht|Abschrift",
    "stampa|fusione|stampato nel|ristampa|pubblicato nel",
    "impresso em|fundido em|reimpresso em|publicado em",
    "afdruk|gedrukt|gegoten|herdruk|gepubliceerd",
)
UNDATED_COPIES = by_language(
    "tirage postérieur|tirage tardif|fonte posthume|tirage ultérieur|épreuve postérieure|imprimé plus tard",
    "printed later|printed later|later cast|cast later|posthumous cast|later print",
    "copia posterior|impresión posterior",
    "späterer Abzug|Abzug später|später gedruckt|späterer Guss",
    "stampa successiva|stampa posteriore|fusione postuma",
    "impressão posterior|tiragem posterior",
    "latere afdruk|later gedrukt",
)
REWORKINGS = by_language(
    "remanié en|retouché en|agrandi en|restauré en|détruit en",
    "reworked|remade|enlarged version|assembled|restored|this version|altered",
    "reformado en|restaurado en",
    "überarbeitet|umgebaut|restauriert",
    "rielaborato nel|restaurato nel",
    "remodelado em|restaurado em",
    "verbouwd|gerestaureerd",
)
