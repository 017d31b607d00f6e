"""What people write around dates, by language. Alternatives are separated by "|"."""

from ..lexicon.names import LANGUAGES


def by_language(*alternatives: str) -> dict[str, list[str]]:
    return {language: text.split("|") for language, text in zip(LANGUAGES, alternatives, strict=True)}


ARTICLES = by_language(
    "le|le|le|ce|du|en date du|au",
    "the|the|on|on the|this",
    "el|el|el día|a|día|del|a los|al",
    "den|der|am|am|vom|dem|zum|d.",
    "il|il|lì|addì|del|in data|l'|il giorno",
    "em|a|dia|no dia|aos|o|de",
    "op|de|op de|den|van",
)
DAY_SUFFIXES = by_language(
    "e|ème|eme|er|è|ième|°",
    "th|st|nd|rd",
    "º|°|ro|ero|.º|do|to|o",
    ".|.|.|.|ter|ten|ten|te|.ten|sten|t|t.|tn",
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
    "|envoyé :|à compter du|à partir du|depuis le|jusqu'au|valable jusqu'au|daté du|livraison prévue le"
    "|la réunion aura lieu le|je reviendrai le|rendez-vous le|c'était le|nous sommes le|aujourd'hui,|séance du"
    "|loi du|par {name} le|commande {number} passée le|consulté le|il est arrivé un",
    "Date:|Dated|Dated this|born|born on|b.|d.|died|DOB:|Date of birth|Posted on|Posted|Published|Published:|Updated"
    "|Last updated:|Last modified|Due|Due date:|due by|Invoice date:|Invoice #{number} dated|Sent:|Received|Signed on"
    "|as of|effective|since|until|from|expires|Exp.|valid through|{place},|by {name} on|By {name} -|Retrieved"
    "|the meeting is on|I will be back on|it happened on|today is|see you on|Order {number} placed on|we may meet on"
    "|created_at=|timestamp:|INFO|[ERROR]|Accessed|deadline is|Release date|first published|second notice sent",
    "Fecha:|Fecha de nacimiento:|{place},|{place}, a|En {place}, a|nacido el|nacida el|falleció el|publicado el"
    "|actualizado el|Última actualización:|vence el|Factura {number} del|con fecha|desde el|hasta el"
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
# "Before the 6th" is a bound, unless it is a deadline or a validity, which names its day.
DEADLINES = by_language(
    "à payer avant le|à régler avant le|payable avant le|à consommer avant le|à retourner avant le|à rendre avant le"
    "|merci de répondre avant le|à utiliser avant le|inscription avant le|à envoyer avant le|veuillez payer avant le"
    "|à consommer de préférence avant le|au plus tard le|d'ici le|valable après le|dès le|à livrer avant le",
    "pay before|payable before|due before|due on or before|best before|use before|use by|please reply before|by"
    "|submit before|return before|register before|must be paid before|no later than|valid after|expires after"
    "|not valid after|not valid before|valid from|valid until|to be delivered before|apply before",
    "pagar antes del|a pagar antes del|consumir antes del|consumir preferentemente antes del|responder antes del"
    "|entregar antes del|enviar antes del|a más tardar el|válido después del|válido desde el",
    "zahlbar vor dem|zahlbar bis|zu zahlen vor dem|zu verbrauchen bis|mindestens haltbar bis|bitte antworten vor dem"
    "|einzureichen vor dem|spätestens am|bis spätestens|gültig nach dem|gültig ab",
    "da pagare prima del|da pagare entro il|da consumarsi prima del|da consumarsi entro il|rispondere prima del"
    "|consegnare prima del|non oltre il|valido dopo il|valido dal",
    "pagar antes de|a pagar até|pagável antes de|consumir antes de|consumir de preferência antes de|responder antes de"
    "|entregar antes de|válido após|válido desde",
    "te betalen voor|betalen vóór|gelieve te betalen voor|te gebruiken voor|ten minste houdbaar tot|reageren voor"
    "|inleveren voor|aanmelden vóór|uiterlijk op|geldig na|geldig vanaf",
)
QUESTIONS = by_language(
    "es-tu libre le|pouvez-vous venir le|on se voit le",
    "are you free on|can you come on|what happened on|shall we meet on",
    "¿estás libre el|¿puedes venir el",
    "hast du Zeit am|kommen Sie am",
    "sei libero il|puoi venire il",
    "estás livre a|pode vir no dia",
    "ben je vrij op|kun je komen op",
)
FOLLOW_UPS = by_language(
    "à {place}|par {name}|au plus tard|inclus|au matin|au soir|, {name} a écrit :|(heure de {place})|dans la journée",
    "in {place}|by {name}|at the latest|, {name} wrote:|onwards|in the morning|at night|- {number} views",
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
RELATIVE = by_language(
    "hier|demain|aujourd'hui|avant-hier|après-demain|{weekday} prochain|{weekday} dernier|ce soir"
    "|{day} {month} prochain"
    "|{day} {month} dernier"
    "|l'an dernier|l'année prochaine|au siècle dernier|{day} {month} de l'année prochaine",
    "yesterday|tomorrow|today|now|next {weekday}|last {weekday}|this {weekday}|tonight|{month} {day} next year"
    "|{day} {month} last year|next {month}|last year|last century",
    "el año pasado|ayer|mañana|hoy|anteayer|el próximo {weekday}|el {weekday} pasado|{day} de {month} del año pasado",
    "letztes Jahr|gestern|morgen|heute|übermorgen|nächsten {weekday}|letzten {weekday}|{day}. {month} nächsten Jahres",
    "l'anno scorso|ieri|domani|oggi|dopodomani|{weekday} prossimo|{weekday} scorso|{day} {month} dell'anno scorso",
    "no ano passado|ontem|amanhã|hoje|anteontem|próxima {weekday}|{weekday} passada|{day} de {month} do ano passado",
    "vorig jaar|gisteren|morgen|vandaag|overmorgen|volgende {weekday}|afgelopen {weekday}|{day} {month} volgend jaar",
)
OFFSETS = by_language(
    "{span} après le|{span} avant le|{span} avant|{span} après|{span} à compter du|la veille du|le lendemain du"
    "|le {weekday} suivant le|le {weekday} avant le|la semaine du",
    "{span} after|{span} before|{span} from|{span} prior to|within {span} of|the day after|the day before"
    "|the {weekday} after|the {weekday} before|the week of|a fortnight after",
    "{span} después del|{span} antes del|{span} a partir del|el día siguiente al|la víspera del|la semana del",
    "{span} nach dem|{span} vor dem|{span} nach|{span} vor|{span} ab|am Tag nach dem|am Tag vor dem|die Woche vom",
    "{span} dopo il|{span} prima del|{span} dal|il giorno dopo il|la vigilia del|la settimana del",
    "{span} depois de|{span} antes de|{span} após|o dia seguinte a|a véspera de|a semana de",
    "{span} na|{span} voor|{span} vanaf|de dag na|de dag voor|de week van",
)
OFFSETS_AFTER = by_language(
    "plus {span}|moins {span}|et {span} plus tard",
    "plus {span}|minus {span}|less {span}",
    "más {span}|menos {span}",
    "plus {span}|minus {span}|zzgl. {span}",
    "più {span}|meno {span}",
    "mais {span}|menos {span}",
    "plus {span}|min {span}",
)
FEASTS = by_language(
    "Noël|Pâques|Toussaint",
    "Christmas|Easter",
    "Navidad|Pascua",
    "Weihnachten|Ostern|Pfingsten",
    "Natale|Pasqua",
    "Natal|Páscoa",
    "Kerstmis|Pasen",
)
PERIODS = by_language(
    "semaine {week}|S{week}|{n}e {weekday} de {month}",
    "week {week}|FY|{nth} {weekday} of {month}|{nth} week of {month}",
    "semana {week} de|{nth} {weekday} de {month} de",
    "KW {week}|{n}. {weekday} im {month}",
    "settimana {week}|{nth} {weekday} di {month}",
    "semana {week} de|{nth} semana de {month} de",
    "week {week}|{nth} {weekday} van {month}",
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
    "unknown|n/a|none|null|NaN|TBD|no date|undated|date unknown|deceased|private"
    "|n.d.|#N/A|#REF!|hello world|date|true|false|dd/mm/yyyy"
    "|YYYY-MM-DD|may I help",
    "desconocido|sin fecha|s/f|pendiente|hola|fecha|buenos días",
    "unbekannt|o.J.|o.D.|undatiert|ohne Datum|k.A.|offen|hallo|Datum|TT.MM.JJJJ",
    "sconosciuto|senza data|n.d.|da definire|ciao|data",
    "desconhecido|sem data|s/d|a definir|olá|data",
    "onbekend|z.j.|z.d.|geen datum|n.v.t.|nog te bepalen|hallo|datum",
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
UNITS = "kg|g|km|m|cm|mm|m²|ml|l|t|€|$|£|EUR|USD|CHF|%|W|kW|rpm|px|MB|kcal|pages|pp.|ex.|pcs|hab.|x".split("|")
