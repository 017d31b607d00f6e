"""What people write around dates, by language. Alternatives are separated by "|"."""

LANGUAGES = ("fr", "en", "es", "de", "it", "pt", "nl")
LOCALES = {
    "fr": ("fr", "fr_CA", "fr_BE", "fr_CH", "fr_MA"),
    "en": ("en", "en_GB", "en_AU", "en_CA", "en_IN", "en_ZA", "en_NZ"),
    "es": ("es", "es_MX", "es_AR", "es_PE", "es_CL", "es_CO", "es_US"),
    "de": ("de", "de_AT", "de_CH"),
    "it": ("it", "it_CH"),
    "pt": ("pt", "pt_PT"),
    "nl": ("nl", "nl_BE"),
}


def by_language(*alternatives: str) -> dict[str, list[str]]:
    return {language: text.split("|") for language, text in zip(LANGUAGES, alternatives, strict=True)}


# Spellings that Babel does not have, by month number.
EXTRA_MONTHS = {
    "fr": {2: "fév", 7: "jul", 8: "aoust|aoû"},
    "en": {},
    "es": {3: "mzo", 8: "agto", 9: "setiembre|sbre", 10: "obre", 11: "nbre", 12: "dbre"},
    "de": {1: "Jänner|Jän", 2: "Feber", 3: "Mrz|Maerz", 6: "Juno", 7: "Julei"},
    "it": {},
    "pt": {},
    "nl": {3: "mrt|mar"},
}
ARTICLES = by_language(
    "le|le|le|ce|du|en date du|au",
    "the|the|on|on the|this",
    "el|el|el día|a|día|del|a los|al",
    "den|der|am|am|vom|dem|zum",
    "il|il|lì|addì|del|in data|l'|il giorno",
    "em|a|dia|no dia|aos|o|de",
    "op|de|op de|den|van",
)
DAY_SUFFIXES = by_language(
    "e|ème|eme|er|è|ième|°",
    "th|st|nd|rd",
    "º|°|ro|ero|.º|do|to|o",
    ".|.|.|ter|ten|te|.ten|sten",
    "°|º|o|^|mo",
    "º|°|.º|o",
    "e|de|ste|e|den|sten",
)
DAY_TO_MONTH = by_language(
    " | | | | | | de | jour de | du mois de | jour du mois de | d'",
    " | | | of | of | day of ",
    " de | de | de | | del mes de | días del mes de | día de ",
    " | | | | | Tag des Monats | im | des Monats ",
    " | | | | | di | del mese di | giorno di ",
    " de | de | de | | dias do mês de | do mês de | dia de ",
    " | | | | | van | dag van | van de maand ",
)
BEFORE_YEAR = by_language(
    " de l'an | de l'année | de | en | an | de l'an de grâce ",
    " of | in | in the year | of the year | in the year of our Lord | AD | A.D. | year ",
    " de | de | de | del | del | del año | de el | año ",
    " im Jahr | im Jahre | des Jahres | anno | in ",
    " del | del | dell'anno | nel | anno | di ",
    " de | de | de | do ano de | do ano | em ",
    " van | in | van het jaar | in het jaar | anno ",
)
AFTER_YEAR = by_language(
    "ap. J.-C.|après J.-C.|apr. J.-C.",
    "AD|A.D.|CE|year",
    "d.C.|d. C.|año",
    "n. Chr.|Jahr",
    "d.C.|anno",
    "d.C.|ano",
    "n.Chr.|na Christus",
)
BEFORE_CHRIST = by_language("av. J.-C.|avant J.-C.", "BC|B.C.|BCE", "a.C.|a. C.", "v. Chr.", "a.C.", "a.C.", "v.Chr.")
YEAR_FIRST = by_language(
    "l'an|l'année|en|en l'an",
    "in|in the year|year",
    "el año|en|en el año",
    "im Jahr|im Jahre|anno",
    "l'anno|nel|nell'anno",
    "no ano de|em|ano de",
    "in het jaar|in|het jaar",
)
LEAD_INS = by_language(
    "Fait à {place}, le|{place}, le|{place}, ce|né le|née le|né(e) le|décédé le|Date :|Date de naissance :|publié le"
    "|mis à jour le|Dernière modification :|échéance :|Facture du|Facture n° {number} du|signé le|reçu le|posté le"
    "|envoyé :|à compter du|à partir du|depuis le|jusqu'au|avant le|valable jusqu'au|daté du|livraison prévue le"
    "|la réunion aura lieu le|je reviendrai le|rendez-vous le|c'était le|nous sommes le|aujourd'hui,|séance du"
    "|loi du|par {name} le|commande {number} passée le|à consommer avant le|consulté le|il est arrivé un",
    "Date:|Dated|Dated this|born|born on|b.|d.|died|DOB:|Date of birth|Posted on|Posted|Published|Published:|Updated"
    "|Last updated:|Last modified|Due|Due date:|due by|Invoice date:|Invoice #{number} dated|Sent:|Received|Signed on"
    "|as of|effective|since|until|before|from|expires|Exp.|valid through|{place},|by {name} on|By {name} -|Retrieved"
    "|the meeting is on|I will be back on|it happened on|today is|see you on|Order {number} placed on|we may meet on"
    "|created_at=|timestamp:|INFO|[ERROR]|Accessed|deadline is|Release date|first published|second notice sent",
    "Fecha:|Fecha de nacimiento:|{place},|{place}, a|En {place}, a|nacido el|nacida el|falleció el|publicado el"
    "|actualizado el|Última actualización:|vence el|Factura {number} del|con fecha|desde el|hasta el|antes del"
    "|firmado el|enviado:|volveré el|la reunión será el|hoy es|por {name} el|a partir del|válido hasta",
    "Datum:|{place}, den|{place},|{place}, am|geb.|geb. am|geboren am|gest.|gestorben am|Stand:|Stand|veröffentlicht am"
    "|aktualisiert am|Zuletzt geändert:|fällig am|Rechnung Nr. {number} vom|Rechnungsdatum|ab|ab dem|seit dem|bis zum"
    "|gültig bis|Gesendet:|Ihr Schreiben vom|ich komme am|der Termin ist am|heute ist der|von {name} am|MHD",
    "Data:|Data di nascita:|{place},|{place}, lì|{place}, il|nato il|nata il|nato a {place} il|morto il|pubblicato il"
    "|aggiornato al|Ultimo aggiornamento:|scadenza|Fattura n. {number} del|dal|fino al|entro il|inviato:|firmato il"
    "|tornerò il|la riunione è il|oggi è il|di {name} -|a partire dal|valido fino al",
    "Data:|Data de nascimento:|{place},|{place}, aos|nascido em|nascida a|faleceu em|publicado em|publicado a"
    "|atualizado em|Última atualização:|vencimento|Fatura n.º {number} de|desde|até|a partir de|enviado:|assinado em"
    "|voltarei no dia|a reunião será em|hoje é|por {name} em|válido até|emitido em",
    "Datum:|Geboortedatum:|{place},|{place}, op|d.d.|dd.|geboren op|geb.|overleden op|gepubliceerd op|geplaatst op"
    "|bijgewerkt op|Laatst gewijzigd:|vervaldatum|Factuur {number} van|per|vanaf|sinds|tot|tot en met|uiterlijk"
    "|Verzonden:|ik kom terug op|de vergadering is op|vandaag is het|door {name} op|getekend op|geldig tot",
)
FOLLOW_UPS = by_language(
    "à {place}|par {name}|au plus tard|inclus|au matin|au soir|, {name} a écrit :|(heure de {place})|dans la journée",
    "in {place}|by {name}|at the latest|, {name} wrote:|onwards|in the morning|at night|(estimated)|- {number} views",
    "en {place}|por {name}|a más tardar|por la mañana|por la tarde|, {name} escribió:|inclusive",
    "in {place}|von {name}|spätestens|morgens|abends|schrieb {name}:|statt|geboren",
    "a {place}|da {name}|al più tardi|di mattina|di sera|, {name} ha scritto:|compreso",
    "em {place}|por {name}|o mais tardar|de manhã|à noite|, {name} escreveu:|inclusive",
    "te {place}|in {place}|door {name}|uiterlijk|'s ochtends|'s avonds|schreef {name}:",
)
BEFORE_TIME = by_language(
    "à|à|vers|dès",
    "at|at|around|@|by",
    "a las|a la|a las|en|hacia las",
    "um|um|gegen|ab",
    "alle|alle ore|ore|all'",
    "às|as|à|pelas",
    "om|om|rond|vanaf",
)
AFTER_TIME = by_language(
    "h|heures|du matin|du soir|de l'après-midi",
    "o'clock|hrs|hours|h|in the morning|in the evening|in the afternoon",
    "h|hs|horas|hrs.|de la tarde|de la mañana|de la noche|p. m.|a. m.",
    "Uhr|Uhr|h|Uhr abends|Uhr morgens",
    "h|di sera|del mattino|del pomeriggio",
    "h|horas|hs|da tarde|da manhã|da noite",
    "uur|u|u.|uur 's avonds|'s morgens",
)
SPOKEN_TIMES = by_language(
    "midi|minuit|{hour} heures|{hour} heures {minute}|{hour} heures et demie|{hour} heures moins le quart"
    "|{minute} minutes après {hour} heures",
    "noon|midnight|{hour} o'clock|half past {hour}|a quarter to {hour}|{minute} minutes past {hour}|{hour} pm"
    "|{minute} min to {hour}|{minute} past {hour}",
    "mediodía|medianoche|{hour} en punto|{hour} y media|{hour} y {minute}|{minute} minutos después de las {hour}",
    "Mittag|Mitternacht|{hour} Uhr|halb {hour}|{hour} Uhr {minute}|{minute} Minuten nach {hour}|viertel vor {hour}",
    "mezzogiorno|mezzanotte|{hour} e mezza|{hour} e {minute}|{hour} in punto|{minute} minuti dopo le {hour}",
    "meio-dia|meia-noite|{hour} horas|{hour} e meia|{hour} horas e {minute}|{minute} minutos depois das {hour}",
    "middag|middernacht|{hour} uur|half {hour}|kwart over {hour}|{minute} minuten over {hour}|{minute} voor {hour}",
)
ZONES = [
    "Z",
    "UTC",
    "GMT",
    "UT",
    "CET",
    "CEST",
    "EST",
    "EDT",
    "PST",
    "PDT",
    "CST",
    "CDT",
    "MST",
    "MDT",
    "BST",
    "IST",
    "JST",
    "MEZ",
    "MESZ",
    "BRT",
    "BRST",
    "WET",
    "EET",
    "MSK",
    "AEST",
    "ET",
    "PT",
]
RANGES = by_language(
    "du {} au {}|{} au {}|entre le {} et le {}|{} et {}|{} ou {}|les {} et {}",
    "from {} to {}|{} to {}|between {} and {}|{} and {}|{} or {}|{} through {}|{} until {}",
    "del {} al {}|{} al {}|entre el {} y el {}|{} y {}|{} o {}|desde el {} hasta el {}",
    "vom {} bis {}|{} bis {}|zwischen dem {} und dem {}|{} und {}|{} oder {}|{} bis zum {}",
    "dal {} al {}|{} al {}|tra il {} e il {}|{} e {}|{} o {}",
    "de {} a {}|{} a {}|entre {} e {}|{} e {}|{} ou {}|{} até {}",
    "van {} tot {}|{} t/m {}|tussen {} en {}|{} en {}|{} of {}|{} tot en met {}",
)
RELATIVE = by_language(
    "hier|demain|aujourd'hui|avant-hier|après-demain|{weekday} prochain|{weekday} dernier|ce soir"
    "|{day} {month} prochain"
    "|{day} {month} dernier|{day} {month} de l'année prochaine",
    "yesterday|tomorrow|today|now|next {weekday}|last {weekday}|this {weekday}|tonight|{month} {day} next year"
    "|{day} {month} last year|next {month}",
    "ayer|mañana|hoy|anteayer|el próximo {weekday}|el {weekday} pasado|{day} de {month} del año pasado",
    "gestern|morgen|heute|übermorgen|nächsten {weekday}|letzten {weekday}|{day}. {month} nächsten Jahres",
    "ieri|domani|oggi|dopodomani|{weekday} prossimo|{weekday} scorso|{day} {month} dell'anno scorso",
    "ontem|amanhã|hoje|anteontem|próxima {weekday}|{weekday} passada|{day} de {month} do ano passado",
    "gisteren|morgen|vandaag|overmorgen|volgende {weekday}|afgelopen {weekday}|{day} {month} volgend jaar",
)
OFFSETS = by_language(
    "{span} après le|{span} avant le|la veille du|le lendemain du|le {weekday} suivant le|la semaine du",
    "{span} after|{span} before|{span} from|the day after|the day before|the {weekday} after|the week of",
    "{span} después del|{span} antes del|el día siguiente al|la víspera del|la semana del",
    "{span} nach dem|{span} vor dem|am Tag nach dem|am Tag vor dem|die Woche vom",
    "{span} dopo il|{span} prima del|il giorno dopo il|la vigilia del|la settimana del",
    "{span} depois de|{span} antes de|o dia seguinte a|a véspera de|a semana de",
    "{span} na|{span} voor|de dag na|de dag voor|de week van",
)
VAGUE = by_language(
    "début|fin|mi-|courant|en|printemps|été|automne|hiver|Noël|Pâques|les années",
    "early|late|mid-|end of|in|spring|summer|fall|autumn|winter|Christmas|Easter|circa",
    "principios de|finales de|mediados de|en|primavera|verano|otoño|invierno|Navidad",
    "Anfang|Ende|Mitte|im|Frühjahr|Sommer|Herbst|Winter|Weihnachten|Ostern",
    "inizio|fine|metà|nel|primavera|estate|autunno|inverno|Natale",
    "início de|fim de|meados de|em|primavera|verão|outono|inverno|Natal",
    "begin|eind|medio|in|lente|zomer|herfst|winter|Kerstmis",
)
PERIODS = by_language(
    "T{n}|{n}e trimestre|semaine {week}|S{week}|{n}e {weekday} de {month}",
    "Q{n}|H{n}|week {week}|FY|{nth} quarter of|{nth} {weekday} of {month}|{nth} week of {month}",
    "T{n}|{n}º trimestre de|semana {week} de|{nth} {weekday} de {month} de",
    "Q{n}|{n}. Quartal|KW {week}|{n}. {weekday} im {month}",
    "T{n}|{n}° trimestre|settimana {week}|{nth} {weekday} di {month}",
    "T{n}|{n}º trimestre de|semana {week} de|{nth} semana de {month} de",
    "K{n}|{n}e kwartaal|week {week}|{nth} {weekday} van {month}",
)
STREETS = by_language(
    "rue du|avenue du|place du|boulevard du|allée du|av. du|bd du|rue",
    "Street|Avenue|Road|St.|Ave|Lane|Drive|Blvd",
    "calle|avenida|av.|plaza|paseo|c/",
    "Straße des|Platz des|Allee des|Str. des",
    "via|piazza|viale|corso|largo",
    "rua|avenida|av.|praça|largo|travessa",
    "straat|plein|laan|weg",
)
NO_DATE = by_language(
    "inconnu|sans date|s.d.|néant|à définir|non renseigné|bonjour|date|oui|non|je ne sais pas|merci beaucoup",
    "unknown|n/a|none|null|NaN|TBD|no date|n.d.|#N/A|#REF!|hello world|date|true|false|dd/mm/yyyy"
    "|YYYY-MM-DD|may I help",
    "desconocido|sin fecha|s/f|pendiente|hola|fecha|buenos días",
    "unbekannt|ohne Datum|k.A.|offen|hallo|Datum|TT.MM.JJJJ",
    "sconosciuto|senza data|n.d.|da definire|ciao|data",
    "desconhecido|sem data|s/d|a definir|olá|data",
    "onbekend|geen datum|n.v.t.|nog te bepalen|hallo|datum",
)
LABELS = [
    "v",
    "v.",
    "version ",
    "ver. ",
    "release ",
    "build ",
    "ref. ",
    "réf. ",
    "no. ",
    "n° ",
    "#",
    "ID ",
    "tel. ",
    "tél. ",
    "ISBN ",
    "SKU ",
    "page ",
    "art. ",
    "score ",
]
NOT_DATES = ("tel. {}", "tél : {}", "phone {}", "fax {}", "sort code {}", "account {}", "{} USD", "{} EUR")
