"""What archives, catalogues and family trees write around a date that is partial, approximate or a range."""

from .phrases import by_language

IN = by_language(
    "en|en|en|courant", "in|in|in|during", "en|en|de", "im|im|in", "nel|nel|a|in|del", "em|em|de", "in|in|van"
)
YEARS = by_language(
    "l'an|l'année|en l'an|année|an|millésime",
    "the year|in the year|year|AD|A.D.|anno|anno Domini",
    "el año|en el año|año|año de",
    "im Jahr|im Jahre|Jahr|anno|Jahrgang",
    "l'anno|nell'anno|anno|anno Domini",
    "no ano de|ano de|ano",
    "in het jaar|het jaar|anno|jaar",
)
EVENTS = by_language(
    "né|née|né à {place}|décédé|décédée|mort|baptisé|mariés|inhumé|construit|peint|fondé|écrit|{place},|date :|°|+",
    "born|died|b.|d.|baptised|married|buried|built|painted|printed|founded|made|designed|written|"
    "exhibited|published|first published|engraved|{place},|date:|2 DATE",
    "nacido|nacida|fallecido|murió|bautizado|casados|construido|pintado|fundada|{place},|fecha:",
    "geboren|geb.|gestorben|gest.|getauft|verheiratet|erbaut|gemalt|gegründet|entstanden|{place},|Datierung:|*",
    "nato|nata|morto|morta|battezzato|sposati|costruito|dipinto|fondata|{place},|data:",
    "nascido|nascida|falecido|morreu|batizado|casados|construído|pintado|fundada|{place},|data:",
    "geboren|geb.|overleden|gestorven|gedoopt|getrouwd|gebouwd|geschilderd|opgericht|{place},|datering:",
)

# Qualifiers. GEDCOM's English keywords and a few signs are found in the files of every language.
APPROXIMATE = by_language(
    "vers {}|vers {}|vers {}|v. {}|environ {}|env. {}|aux alentours de {}|aux environs de {}|autour de {}|{} environ"
    "|{} env.|approximativement {}|estimé {}",
    "about {}|about {}|around {}|approx. {}|approximately {}|roughly {}|estimated {}|calculated {}|on or about {}"
    "|{} (approx.)|{} (estimated)|{} or so|{} or thereabouts|cir. {}|towards {}",
    "hacia {}|hacia {}|h. {}|alrededor de {}|en torno a {}|cerca de {}|aprox. {}|aproximadamente {}|sobre {}|{} aprox.",
    "um {}|um {}|um {}|etwa {}|gegen {}|ungefähr {}|zirka {}|etwa um {}|um {} herum|geschätzt {}",
    "verso {}|verso il {}|intorno al {}|attorno al {}|{} circa|{} ca.|all'incirca {}|circa nel {}",
    "por volta de {}|cerca de {}|cerca de {}|aproximadamente {}|em torno de {}|à volta de {}|aprox. {}",
    "omstreeks {}|omstreeks {}|rond {}|ongeveer {}|omstr. {}|rondom {}|omtrent {}",
)
UNCERTAIN = by_language(
    "probablement {}|peut-être {}|sans doute {}|{} (incertain)|prob. {}|vraisemblablement {}",
    "probably {}|possibly {}|perhaps {}|maybe {}|prob. {}|{} (uncertain)",
    "probablemente {}|quizás {}|posiblemente {}|¿{}?",
    "vermutlich {}|vmtl. {}|vermutl. {}|wohl {}|evtl. {}|wahrscheinlich {}|vielleicht {}|{} (unsicher)",
    "probabilmente {}|forse {}",
    "provavelmente {}|talvez {}|possivelmente {}",
    "vermoedelijk {}|waarschijnlijk {}|mogelijk {}|misschien {}",
)
BEFORE = by_language(
    "avant {}|avant {}|avant {}|av. {}|avt {}|antérieur à {}|peu avant {}|{} ou avant",
    "before {}|before {}|before {}|prior to {}|pre-{}|earlier than {}|shortly before {}|{} or earlier|{} or before",
    "antes de {}|antes de {}|antes del {}|anterior a {}|poco antes de {}",
    "vor {}|vor {}|vor {}|kurz vor {}|{} oder früher",
    "prima del {}|prima del {}|prima di {}|prima dell'{}|anteriore al {}|avanti il {}",
    "antes de {}|antes de {}|antes do {}|anterior a {}",
    "voor {}|vóór {}|voor {}|kort voor {}|{} of eerder",
)
AFTER = by_language(
    "après {}|après {}|après {}|ap. {}|postérieur à {}|peu après {}|{} ou après",
    "after {}|after {}|after {}|post-{}|later than {}|shortly after {}|{} or later|{} or after",
    "después de {}|después de {}|después del {}|posterior a {}|tras {}",
    "nach {}|nach {}|nach {}|kurz nach {}|bald nach {}|{} oder später",
    "dopo {}|dopo il {}|dopo il {}|dopo l'{}|posteriore al {}",
    "depois de {}|depois de {}|após {}|depois do {}|posterior a {}",
    "na {}|na {}|na {}|kort na {}|{} of later",
)
APPROXIMATE_ANYWHERE = (
    "c. {}|c. {}|c. {}|c.{}|c {}|ca. {}|ca. {}|ca {}|circa {}|circa {}|~{}|± {}|{}~|cca {}|v.{}|ci.{}".split("|")
)
APPROXIMATE_ANYWHERE += "ABT {}|ABT {}|ABT {}|Abt. {}|EST {}|EST {}|Est. {}|CAL {}|CAL {}|Calc. {}".split("|")
UNCERTAIN_ANYWHERE = "{}?|{}?|{} ?|{} (?)|{} (?)|{}(?)|{} [?]|[{}?]|?{}|{}??".split("|")
APPROXIMATE_AND_UNCERTAIN = "c. {}?|?c.{}|?c.{}|ca. {} (?)|vers {} ?|um {} (?)|[ca. {}?]|ABT {}?|probably c. {}".split(
    "|"
)
BEFORE_ANYWHERE = "BEF {}|BEF {}|BEF {}|Bef. {}|<{}|< {}|ante {}|../{}".split("|")
AFTER_ANYWHERE = "AFT {}|AFT {}|AFT {}|Aft. {}|>{}|> {}|post {}|{}/..".split("|")
# With a month or a year these are bounds. With a day they are a validity, which names that day.
SINCE = by_language(
    "depuis {}|à partir de {}",
    "since {}|from {}|FROM {}",
    "desde {}",
    "seit {}|ab {}",
    "dal {}",
    "desde {}",
    "sinds {}",
)
UNTIL = by_language("jusqu'en {}", "until {}|TO {}|by {}", "hasta {}", "bis {}", "fino al {}", "até {}", "tot {}")
DAY_ARTICLES = by_language("le", "the", "el", "dem|den", "il", "o dia", "de")

PART_OF = by_language(
    "début|début du|au début de|fin|fin du|à la fin des|mi-|milieu du|première moitié du|2e moitié du|dernier quart du",
    "early|early|late|late|mid-|mid|mid to late|end of|beginning of|first half of|2nd half of|last quarter of",
    "principios de|a principios del|finales de|a finales del|mediados de|primera mitad del|segunda mitad del",
    "Anfang|Anfang des|Ende|Ende des|Mitte|Mitte des|frühes|spätes|1. Hälfte|zweite Hälfte des",
    "inizio|inizio del|fine|fine del|metà|metà del|prima metà del|seconda metà del",
    "início de|início do|fim de|final do|meados de|meados do|primeira metade do|segunda metade do",
    "begin|eind|einde|medio|midden|eerste helft|tweede helft van de",
)
DECADES = by_language(
    "années {}|les années {}|dans les années {}|décennie {}|les années {}",
    "{}s|{}s|{}s|{}s|{}'s|the {}s|in the {}s|the {}'s",
    "años {}|los años {}|década de {}|la década de {}|en los años {}|década de los {}|decenio de {}",
    "{}er|{}er Jahre|die {}er Jahre|{}er-Jahre|in den {}er Jahren",
    "anni {}|gli anni {}|negli anni {}|decennio {}",
    "anos {}|década de {}|na década de {}|nos anos {}|anos de {}",
    "jaren {}|de jaren {}|in de jaren {}|{}'s",
)
CENTURIES = by_language(
    "{} siècle|{} siècle|{} siècle|{} s.|au {} siècle|le {} siècle|{} siècles|du {} siècle",
    "{} century|{} century|{} century|the {} century|{}-century|{} c.|{} C|{} cent.|in the {} century|{} centuries",
    "siglo {}|siglo {}|s. {}|el siglo {}|en el siglo {}|siglos {}|ss. {}",
    "{} Jahrhundert|{} Jahrhundert|{} Jh.|{} Jhd.|{} Jahrh.|im {} Jahrhundert|{} Jahrhunderts|{} Jhdt.",
    "{} secolo|{} secolo|secolo {}|sec. {}|{} sec.|nel {} secolo|secoli {}|secc. {}",
    "século {}|século {}|séc. {}|no século {}|séculos {}|sécs. {}|s. {}",
    "{} eeuw|{} eeuw|de {} eeuw|in de {} eeuw|{} eeuws",
)
CENTURY_SUFFIXES = by_language("e|e|e|ème|ème|è|°|", "th", "|||º", ".|.|.|.|tes|", "|||°", "|||º", "e|e|de|ste")
RANGES = by_language(
    "du {} au {}|du {} au {}|de {} à {}|de {} à {}|{} à {}|{} au {}|entre {} et {}|entre le {} et le {}",
    "from {} to {}|{} to {}|{} to {}|between {} and {}|between {} and {}|{} through {}|{} until {}|from {} till {}",
    "del {} al {}|de {} a {}|{} al {}|{} a {}|entre {} y {}|entre el {} y el {}|desde {} hasta {}",
    "vom {} bis {}|von {} bis {}|{} bis {}|{} bis {}|zwischen {} und {}|zwischen dem {} und dem {}|vom {} bis zum {}",
    "dal {} al {}|dal {} al {}|da {} a {}|{} al {}|tra il {} e il {}|tra {} e {}|fra il {} e il {}",
    "de {} a {}|de {} a {}|{} a {}|entre {} e {}|{} até {}|desde {} até {}",
    "van {} tot {}|{} t/m {}|{} tot {}|tussen {} en {}|van {} tot en met {}|{} tot en met {}",
)
RANGES_ANYWHERE = "BET {} AND {}|BET {} AND {}|FROM {} TO {}|Bet. {} - {}|btw {} and {}|BET {} & {}|{}..{}".split("|")
