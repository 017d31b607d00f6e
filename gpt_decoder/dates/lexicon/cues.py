"""The words that change what a date means, by what they do.

Words that negate or bound are a closed class, so a list can hold them. This list is kept apart from the generator's
phrases and is longer, because its job is to notice what the model was never taught.

Spaces separate the entries. "_" joins the words of a phrase, and "*" stands for any ending. An entry that ends in "?"
has other senses too, so it counts only when it touches a date.
"""

from enum import Enum, auto


class Kind(Enum):
    NOT = auto()
    BEFORE = auto()
    AFTER = auto()
    UNTIL = auto()  # With a day, this bound and the next are a deadline, which names that day.
    SINCE = auto()
    ABOUT = auto()
    DOUBT = auto()
    EDGE = auto()  # the start, the middle or the end of a period
    FRACTION = auto()
    TERM = auto()  # a half or a quarter of a year
    SEASON = auto()
    DECADE = auto()
    CENTURY = auto()
    RELATIVE = auto()  # The date meant is counted from the date written.
    NAMED_DAY = auto()  # A feast, or "next Monday". It matters only when the text gives no day.
    BETWEEN = auto()
    OR = auto()
    ERA = auto()
    OTHER_ERA = auto()
    THAT_IS = auto()
    UNDATED = auto()

    MONTH = auto()
    NUMBER = auto()
    ROMAN = auto()
    SPELT = auto()  # a number in words
    FILLER = auto()  # an article, a preposition, a weekday
    SIGN = auto()
    WORD = auto()  # any other word
    USED = auto()  # The transcript accounts for it.
    HARMLESS = auto()  # It belongs to a time, a page number or the like.

    __hash__ = object.__hash__  # Enum's own hash is slow, and the guard looks up kinds for every token.


CUES = {
    Kind.NOT: """
        pas non jamais ni guere nullement aucunement sauf hormis excepte hors? exclu* sans? faux? fausse? errone* not
        no? never nor neither hardly scarcely cannot isn_t wasn_t except excluding unlikely without? other_than false?
        wrong* incorrect* mistaken* instead_of au_lieu rather_than nunca jamas tampoco salvo excepto menos? nicht kein*
        nie niemals kaum weder ausser ausgenommen ohne? falsch* irrtumlich* anstatt eccetto tranne escluso neanche
        errat* nao nem jamais exceto niet nooit geen behalve nauwelijks uitgezonderd foutief onjuist* aucun* impossib*
        imposib* onmogelijk a_tort faussement can_t couldn_t didn_t weren_t ningun* nessun* nenhum*
    """,
    Kind.BEFORE: """
        avant avt av? anterieur* plus_tot auparavant before bef prior prior_to earlier pre? predat* antedat* ahead_of
        sooner antes anterior* previo? previa? ante? ant? vor? vorher davor fruher ehe? prima? avanti innanzi?
        precedente_a voor? eerder vroeger daarvoor terminus_ante_quem ante_quem taq in_or_before on_or_before < t_a_q ≤
    """,
    Kind.AFTER: """
        apres ap? posterieur* ulterieur* plus_tard au_dela passé? after aft afterwards later post? postdat* beyond?
        subsequent* despues posterior* tras? mas_tarde nach? nachher danach spater dopo oltre? successiv* piu_tardi
        depois apos mais_tarde na? nadien daarna terminus_post_quem post_quem tpq in_or_after on_or_after > au_plus_tot
        at_the_earliest at_earliest earliest como_muy_pronto como_pronto lo_mas_pronto fruhestens fruhest* al_piu_presto
        no_minimo mais_cedo vroegst vroegste t_p_q ≥ au_moins at_least mindestens almeno al_menos pelo_menos minstens
        minimum
    """,
    Kind.UNTIL: """
        jusqu jusque jusques au_plus_tard d_ici until till til? by? to? up_to through? thru? at_the_latest at_latest
        latest? hasta a_mas_tardar como_muy_tarde como_tarde bis? spatestens spatest* langstens fino? sino? entro?
        al_piu_tardi ate? o_mais_tardar mais_tardar no_maximo tot? tot_en_met t_m uiterlijk ten_laatste op_zijn_laatst
        maximum hochstens limite?
    """,
    Kind.SINCE: """
        depuis a_partir a_compter a_dater since from? as_of onward onwards henceforth nos_jours en_cours starting?
        present? desde en_adelante ab? seit dal? dall? a_partire in_poi em_diante sinds sedert vanaf
    """,
    Kind.ABOUT: """
        vers? v? environ environs env? alentours autour? approx* aprox* appross* a_peu_pres grosso_modo plus_ou_moins
        aux_abords tournant? about? abt around? roughly circa circiter ca? c? cca ci? cir? circ est? cal? calc?
        calculated thereabouts or_so toward? towards? near? nearly close_to more_or_less ish? turn_of on_or_about
        in_or_about on_or_around hacia? h? alrededor? torno? cerca? sobre? mas_o_menos um? etwa gegen? ungefahr ungef
        zirka herum geschatzt annahernd rund? wende? verso? intorno? attorno? incirca pressappoco press_a_poco stimat*
        volta? omstreeks omstr rond? rondom? ongeveer omtrent? omstreken geschat plusminus ~ ± estime* estimated
        estimad* approche* pres? proche* voisin* aube? oree? dans_les_environs vicinity vicino? perto? proximo_a
        alla_por la_por tegen? zo_n daaromtrent sul? ≈
    """,
    Kind.DOUBT: """
        probab* prob peut_etre sans_doute vraisembl* incertain* douteu* suppos* presum* presom* possib* hypothe*
        eventuel* apparemment semble* pretend* a_verifier a_confirmer sous_reserve conjectur* surement perhaps maybe
        likely uncertain* doubt* questionable alleged* reputed* purported* apparent* seeming* assumed believed? thought?
        tentativ* unconfirmed unverified unsure ostensib* arguabl* disputed poss? quiza quizas tal_vez acaso posibl*
        inciert* dudos* supuest* presunt* al_parecer vermut* verm? vmtl wohl wahrsch* vielleicht viell evtl moglich*
        mutmass* angeblich anscheinend offenbar unsicher* ungewiss fraglich zweifelhaft unbestatigt ungesichert
        schatzungsweise womoglich forse incert* dubbi* verosimil* provav* talvez possiv* duvidos* supost* porventura
        vermoed* waarsch* misschien wellicht mogelijk* onzeker* twijfel* allicht naar_verluidt ? ¿ reportedly said_to
        attribue* attributed atribuid* attribuit* zugeschrieben soi_disant on_dit tradition* tradicion* dubious guess*
        inferred deduced deduit* erschlossen tbc a_confirmar por_confirmar da_verificare
    """,
    Kind.EDGE: """
        debut* fin milieu mi early late mid middle end beginning principio* finales fines final mediados comienzo*
        inicio* anfang anf ende mitte fruhe* spate* ausgehend* inizi* fine fim finais meados begin eind einde midden
        medio
    """,
    Kind.FRACTION: """
        moitie tiers quart half quarter mitad tercio halfte drittel viertel meta metade terco quartel helft kwart
    """,
    Kind.TERM: "semestr* semester trimestr* trimester trim halbjahr* quartal vierteljahr* halfjaar kwartaal half_year",
    Kind.DECADE: "annees decennie* decade* decada* decenio decennio anos anni jaren jahrzehnt*",
    Kind.CENTURY: """
        siecle* century centuries siglo* jahrhundert* jh jhd jhdt jahrh secolo secoli seculo* sec secc secs ss eeuw*
    """,
    Kind.RELATIVE: """
        veille lendemain surlendemain suivant* precedent* semaine eve following preceding previous week
        fortnight within vispera siguiente semana vortag vorabend folgend* woche vigilia seguente settimana vespera
        seguinte
    """,
    Kind.NAMED_DAY: """
        prochain* next volgend* noel paques pentecote toussaint christmas easter navidad pascua weihnacht* ostern
        pfingst* natale pasqua pascoa kerst* pasen
    """,
    Kind.BETWEEN: "entre between bet btw betw zwischen zw tra fra tussen",
    Kind.OR: "ou soit or either oder od bzw entweder oppure ovvero ofwel",
    Kind.ERA: """
        ap_j_c apr_j_c apres_j_c apres_jesus_christ de_notre_ere ad a_d anno_domini d_c n_chr nach_christus na_christus
    """,
    Kind.OTHER_ERA: """
        av_j_c av_jc avant_j_c avant_jc avant_jesus_christ avant_notre_ere bc b_c bce a_c v_chr vor_christus
        voor_christus antes_de_cristo avanti_cristo hegire hijri ah a_h bp b_p
    """,
    Kind.THAT_IS: """
        i_e c_a_d c_est_a_dire en_realite lire? pour? recte actually? for? es_decir por? vielmehr richtig? d_h
        eigentlich? ma? cioe isto_e alias? d_i lees? d_w_z
    """,
    Kind.UNDATED: """
        s_d s_l_n_d sd sans_date non_date non_datee n_d no_date not_dated undated s_f sin_fecha o_d o_j ohne_datum
        ohne_jahr undatiert senza_data sem_data z_j z_d zonder_datum zonder_jaar geen_datum ongedateerd
    """,
    Kind.FILLER: """
        le la les l un une du de des d en au aux a dans ce cet cette et que qu an annee jour mois courant durant pendant
        cours peu bien juste apres_midi millesime grace date datation er re ere eme ieme e nde sic the of in on at this
        and than year years day month during shortly soon just well slightly little bit very sometime st nd rd th s our
        lord el los las del al y o dia dias mes ano poco fecha ro ero do mo der die das den dem im am vom von zum und u
        als jahr jours jahrgang jahre jahres jahren tag monats kurz bald weit etwas sehr datierung ter ten te tes sten t
        tn il lo gli i di da nel nell negli della dell all alla ai anno giorno mese data datazione li addi os as aos em
        no nos dos ao pouco feira het op van dan jaar dag maand kort zijn ste datering mensis ao domini
    """,
}

SEASONS = (
    "printemps spring primavera fruhjahr fruhling lente voorjaar",
    "ete summer verano sommer estate verao zomer",
    "automne autumn fall otono herbst autunno outono herfst najaar",
    "hiver winter invierno inverno",
)
CUES[Kind.SEASON] = " ".join(SEASONS)

# The stems of the first four ordinals, then those of "last".
RANKS = (
    ("prem", "first", "prim", "erst", "eerst"),
    ("second", "deux", "segund", "zweit", "tweed"),
    ("trois", "third", "terc", "terz", "dritt", "derd"),
    ("quatr", "fourth", "cuart", "quart", "viert", "vierd"),
    ("dernier", "last", "ultim", "letzt", "laatst"),
)
THAN = frozenset("que than als dan".split())
# These allow a mark and do not call for one, as in "a letter from 1850" and "la fête est le 3 mars".
OPTIONAL = frozenset("from dal dall est cal present starting".split())
# These come after the date that they qualify.
TRAILING = frozenset("onward onwards adelante poi diante present nos cours jours herum thereabouts so ish".split())
OR_WORDS = frozenset("or ou oder of o".split())
# These ordinals are also the names of fractions.
THIRDS_AND_QUARTERS = frozenset("third terzo quarto cuarto derde".split())
RANGE_WORDS = frozenset("a au al all to till until through thru bis hasta ate tot t fino jusqu".split())
AND_WORDS = frozenset("et and y und u e en &".split())
DURATIONS = frozenset(
    """
    jour jours j semaine semaines sem mois an ans day days week weeks wk wks month months mth mths year years yr yrs
    dia dias semana semanas mes meses ano anos tag tage tagen woche wochen monat monate monaten jahr jahre jahren
    giorno giorni settimana settimane mese mesi anno anni dag dagen weken maand maanden jaar
    """.split()
)
ARITHMETIC = frozenset("+ plus moins minus less mas menos zzgl piu meno mais min".split())
# "Before the 6th" is a deadline when one of these stems comes first.
VALIDITY = tuple(
    """
    pay paie regl consom consum retourn rend repond utilis inscri envoy valable valid livr due best use reply submit
    return regist paid expire deliver apply pag respond entreg envi zahl verbrauch haltbar antwort einzureich einreich
    gultig rispond consegn betal gebruik houdbaar reager inlever aanmeld geldig
    """.split()
)
# A question mark after one of these words is the sentence's, and casts no doubt on the date.
ASKING = frozenset("tu vous se you we what estas puedes hast sie sei puoi pode je".split())
# Copying or showing a work leaves its date as it is.
COPYING = tuple(
    """
    tirage tire retirage fonte fondu reedit reimpr publi expos copi imprim epreuve cast recast print reprint exhibit
    reissu edition impres fundid abzug guss gedruckt nachdruck gegossen veroffentlicht abschrift stamp ristamp fusion
    pubblic tiragem afdruk gedrukt gegoten herdruk gepubliceerd
    """.split()
)
LATER = ("post", "tardi", "later", "spater")
# Words of doubt are an open class, but most are adverbs.
ADVERB_ENDINGS = tuple(
    "ablement iblement emment amment ivement ably ibly edly ently antly ingly mente lich weise stens lijk".split()
)
