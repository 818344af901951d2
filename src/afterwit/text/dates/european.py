"""Spanish, Portuguese, French, Italian, German and Russian dates."""

from afterwit.text.dates.language import Language

_N = r"(?:<count> |<number> |<few> )"


def _romance(*, of: str, to: str, ago: str, ahead: str, none: list[str]) -> dict[str, list[str]]:
    """These languages order their dates alike, and differ in the small words."""
    year = rf"(?:,? (?:{of} )?<year>| (?:{of} |de l')?(?:ano|annee|anno) <shift>)?"
    part = rf"(?:<part>(?: {of} | |-))?"
    return {
        "none": none,
        "named": ["<named!>"],
        "ago": [ago],
        "ahead": [f"(?:{ahead}) {_N}<unit!>"],
        "unit": ["<shift> <unit!>", "<unit!> <shift>"],
        "weekday": ["(?:<shift> )?<weekday!>", "<weekday!> <shift>"],
        "calendar": [
            rf"(?:<weekday>,? )?<day>(?:er|º|°)?(?:(?:-| (?:{to}) )<day2>)? (?:{of} )?<month!>{year}",
            f"{part}<month!>{year}",
            "<month!> <shift>",
            "<shift> <month!>",
            f"<season!> (?:{of} )?<year>",
            "<season!> <shift>",
            "<shift> <season!>",
            f"{part}<year!>",
        ],
    }


SPANISH = Language(
    words={
        "month": "enero, febrero, marzo, abril, mayo, junio, julio, agosto, septiembre|setiembre, octubre, noviembre,"
        "diciembre",
        "weekday": "lunes, martes, miércoles, jueves, viernes, sábado, domingo",
        "season": "primavera, verano, otoño, invierno",
        "unit": "día~/s, semana~/s, fin de semana|finde, mes~/es, año~/s, hora~/s, minuto~/s, trimestre",
        "shift": "antepasad~o/a, pasad~o/a, est~e/a, próxim~o/a|que viene",
        "named": ", anteayer|antier|antes de ayer|anteanoche, ayer|anoche|ayer por la mañana,"
        "hoy|esta mañana|esta tarde|esta noche, mañana, pasado mañana",
        "number": "un~/a, dos, tres, cuatro, cinco, seis, siete, ocho, nueve, diez, once, doce,,, quince",
        "few": "un par de, un~os/as|algun~os/as, vari~os/as",
        "part": "principios|comienzos, mediados, finales|fines",
    },
    templates=_romance(
        of="del?",
        to="al?|y",
        ago=f"hace {_N}<unit!>",
        ahead="dentro de|en",
        none=["(?:la|una|cada|buena|media) (?=mañana)<named!>", "(?:santo|los) <weekday!>"],
    ),
    cue="en|el|desde|hasta|durante|antes de|después de",
    habit="cada|todos los|todas las",
    past="fui|fue|fuimos|estuv[eo]|hi[cz][eo]|tuv[eo]|vi|era|[a-z]{2,12}(?:aron|ieron|aba)",
    future="voy|vamos|va|van|iré|será|tengo|tenemos|nos vemos",
)

PORTUGUESE = Language(
    words={
        "month": "janeiro, fevereiro, março, abril, maio, junho, julho, agosto, setembro, outubro, novembro, dezembro",
        "weekday": "segunda~/-feira/ feira, terça~/-feira/ feira, quarta~/-feira/ feira, quinta~/-feira/ feira,"
        "sexta~/-feira/ feira, sábado, domingo",
        "season": "primavera, verão, outono, inverno",
        "unit": "dia~/s, semana~/s, fim de semana|final de semana, mês|meses, ano~/s, hora~/s, minuto~/s, trimestre",
        "shift": "retrasad~o/a, passad~o/a, est~e/a|nest~e/a|ess~e/a|ness~e/a, próxim~o/a|que vem",
        "named": ", anteontem, ontem, hoje, amanhã, depois de amanhã",
        "number": "um~/a, dois|duas, três, quatro, cinco, seis, sete, oito, nove, dez, onze, doze,,, quinze",
        "few": ", uns|umas|algu~ns/mas, vári~os/as",
        "part": "início|começo, meados, fim|final",
    },
    templates=_romance(
        of="d[eo]",
        to="a|e|até",
        ago=f"(?:há |faz |(?=[a-z0-9]{{1,8}} [a-z]{{3,7}} atrás)){_N}<unit!>(?: atrás)?",
        ahead="daqui a|dentro de|em",
        none=["<weekday!> (?:vez|parte|opção|versão|etapa|fase|tentativa|temporada)", "(?:aos|às) <weekday!>"],
    ),
    cue="em|no|na|desde|até|durante|antes de|depois de",
    habit="cada|tod[oa]|tod[oa]s [oa]s",
    past="fui|foi|fomos|estive|fiz|fez|tive|[a-z]{2,12}(?:ei|ou|aram)",
    future="vou|vamos|vai|vão|será|tenho|temos",
)

FRENCH = Language(
    words={
        "month": "janvier, février, mars, avril, mai, juin, juillet, août, septembre, octobre, novembre, décembre",
        "weekday": "lundi, mardi, mercredi, jeudi, vendredi, samedi, dimanche",
        "season": "printemps, été, automne, hiver",
        "unit": "jour~/s, semaine~/s, week-end|weekend, mois, an~/s|année~/s, heure~/s, minute~/s, trimestre",
        "shift": ", derni~er/ère|passé~/e, ce~/t/tte, prochain~/e",
        "named": ", avant-hier|avant hier, hier, aujourd'hui|ce matin|ce soir|cet après-midi, demain, après-demain",
        "number": "un~/e, deux, trois, quatre, cinq, six, sept, huit, neuf, dix, onze, douze,,, quinze",
        "few": ", quelques, plusieurs",
        "part": "début, mi, fin",
    },
    templates=_romance(
        of="de",
        to="au|et",
        ago=f"(?:il y a|y a) {_N}<unit!>",
        ahead="dans|d'ici",
        none=[
            "le <weekday!>(?! [0-9]| derni| prochain| pass)",
            "<weekday!> gras",
            "(?:le|la|mon|ma|son|sa) derni(?:er|ère) <unit!>",
        ],
    ),
    cue="en|depuis|dès|jusqu'en|jusqu'à|avant|après|pendant|mois de",
    habit="chaque|tous les|toutes les",
    past="ai|avons|ont|était|étais|étions|avait",
    future="vais|va|allons|vont|[a-z]{1,12}(?:erai|erons|eront)|sera",
)

ITALIAN = Language(
    words={
        "month": "gennaio, febbraio, marzo, aprile, maggio, giugno, luglio, agosto, settembre, ottobre, novembre,"
        "dicembre",
        "weekday": "lunedì, martedì, mercoledì, giovedì, venerdì, sabato, domenica",
        "season": "primavera, estate, autunno, inverno",
        "unit": "giorn~o/i, settiman~a/e, fine settimana|weekend, mes~e/i, ann~o/i, or~a/e, minut~o/i, trimestre",
        "shift": ", scors~o/a|passat~o/a, quest~o/a, prossim~o/a",
        "named": ", altro ieri|altroieri, ieri, oggi|stamattina|stamani|stasera|stanotte, domani|domattina, dopodomani",
        "number": "un~/o/a, due, tre, quattro, cinque, sei, sette, otto, nove, dieci, undici, dodici,,, quindici",
        "few": "un paio di, qualche|alcun~i/e|poch~i/e, divers~i/e",
        "part": "inizio, metà, fine",
    },
    templates=_romance(
        of="(?:di|del)",
        to="al?|e",
        ago=f"{_N}<unit!> fa",
        ahead="tra|fra",
        none=["(?:il|la|di) <weekday!>(?! [0-9]| scors| prossim)", "real <season!> <year>"],
    ),
    cue="nel|dal|fino al?|entro|durante|prima del|dopo il|(?:a|ad|in|da)(?= [a-z])",
    habit="ogni|tutti i|tutte le",
    past="ho|abbiamo|hanno|ero|stat[oaie]|andat[oaie]",
    future="vado|andiamo|andrò|sarà|vediamo|parto",
)

GERMAN = Language(
    words={
        "month": "januar|jänner, februar, märz|maerz, april, mai, juni, juli, august, september, oktober|okt, november,"
        "dezember|dez",
        "weekday": "montag, dienstag, mittwoch, donnerstag, freitag, samstag|sonnabend, sonntag",
        "season": "frühling|frühjahr, sommer, herbst, winter",
        "unit": "tag~/e/en, woche~/n, wochenende, monat~/e/en/s, jahr~/e/en/es, stunde~/n, minute~/n, quartal",
        "shift": "vorletzt~e/en/es/er/em, letzt~e/en/es/er/em|vergangen~e/en/es/er|vorig~e/en/es/er,"
        "dies~e/en/es/er/em, nächst~e/en/es/er/em|naechst~e/en/es|kommend~e/en/es/er, übernächst~e/en/es/er",
        "named": ", vorgestern, gestern|gestern morgen|letzte nacht, heute|heute morgen, morgen, übermorgen",
        "number": "ein~em/er, zwei, drei, vier, fünf, sechs, sieben, acht, neun, zehn, elf, zwölf,, vierzehn",
        "few": ", ein paar|einigen|wenigen, mehreren",
        "part": "anfang, mitte, ende",
    },
    templates={
        "none": ["(?:guten|am|jeden|einen|den|der|ein|frühen|nächsten|schönen|zum) (?=morgen)<named!>"],
        "named": ["<named!>"],
        "ago": [f"vor (?:etwa )?{_N}<unit!>"],
        "ahead": [f"in (?:etwa )?{_N}<unit!>"],
        "unit": ["(?:<part> )?<shift> <unit!>", "am (?=wochenende)<unit!>"],
        "weekday": ["(?:<shift> )?<weekday!>", "<shift> (?P<week>woche) (?:am )?<weekday!>"],
        "calendar": [
            r"(?:<weekday>,? (?:de[mn] )?)?<day>(?:\.?(?:-| bis (?:zum )?)<day2>)?\. ?<month!>(?: <year>)?",
            "<day> <month!> <year>",
            "(?:<part> )?<month!>(?: <year>| <shift> jahres)?",
            "<shift> <month!>",
            "<season!>(?: <year>)?",
            "<shift> <season!>",
            "(?:<part> )?<year!>",
            # With these words the writer is German, so the day comes first.
            r"(?:(?<=\bam\s)|(?<=\bvom\s)|(?<=\bzum\s))<day>\.<mm>\.<year!>",
        ],
    },
    cue="im|seit|bis|ab|im jahre?",
    habit="jede[nrs]?|immer|immer am",
    past="war|waren|hatte|hatten|habe|hab|haben|wurde|ging",
    future="werde|werden|wird|muss|wollen|fahre|fliege|treffen",
)

RUSSIAN = Language(
    words={
        "month": "январ~ь/я/е, феврал~ь/я/е, март~/а/е, апрел~ь/я/е, ма~й/я/е, июн~ь/я/е, июл~ь/я/е, август~/а/е,"
        "сентябр~ь/я/е, октябр~ь/я/е, ноябр~ь/я/е, декабр~ь/я/е",
        "weekday": "понедельник~/а, вторник~/а, среду, четверг~/а, пятниц~а/у/ы, суббот~а/у/ы, воскресень~е/я",
        "season": "весной, летом, осенью, зимой",
        "unit": "день|дн~я/ей, недел~я/ю/и/е/ь, выходны~е/х, месяц~/а/е/ев, год~/а/у|лет, час~/а/ов, минут~/у/ы,"
        "квартал~/е/а",
        "shift": "позапрошл~ый/ой/ом/ую, прошл~ый/ой/ом/ую/ое/ые/ых/ым/ого,"
        "эт~от/ой/ом/у/о/и/их/им/ого, следующ~ий/ей/ем/ую/ее/ие/их/им/его",
        "named": ", позавчера, вчера, сегодня, завтра, послезавтра",
        "number": "од~ин/ну, дв~а/е, три, четыре, пять, шесть, семь, восемь, девять, десять",
        "few": "пару, несколько",
        "part": "начале, середине, конце",
    },
    templates={
        "named": ["<named!>"],
        "ago": [f"{_N}?<unit!> (?:тому )?назад"],
        "ahead": [f"через {_N}?<unit!>"],
        "unit": ["(?:<part> )?<shift> <unit!>", "на (?=выходных)<unit!>"],
        "weekday": ["(?:<shift> )?<weekday!>"],
        "calendar": [
            "<day>(?:(?:-| по )<day2>)?(?:-?го)? <month!>(?: <year>(?: года)?| <shift> года)?",
            "(?:<part> )?<month!>(?: <year>(?: года)?| <shift> года)?",
            "<shift> <month!>",
            "(?:<shift> )?<season!>",
            "<season!> <year>(?: года)?",
            "(?:<part> )?<year!>(?: год[ау])?",
            r"(?<=[а-я]\s)<day>\.<mm>\.<year!>",
        ],
    },
    cue="во?|со?|до|после",
    habit="кажд(?:ый|ую|ое|ые|ой|ым)",
    past="[а-я]{2,14}(?:л|ла|ли|ло|лся|лась|лись)",
    future="буд(?:у|ет|ем|ут)|по(?:еду|едем|йду|йдём)|планирую",
)
