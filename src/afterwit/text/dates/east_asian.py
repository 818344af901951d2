"""Chinese, Japanese and Korean dates."""

from afterwit.text.dates.language import Language

_TENS = ("", "十", "二十", "三十")
_ONES = ("", *"一二三四五六七八九")
_NUMERALS = [_TENS[n // 10] + _ONES[n % 10] for n in range(1, 32)]
_NUMBERS = ",".join(_NUMERALS).replace("二,", "二|两|兩,", 1)
_N = "(?<![0-9百千万萬十])(?:<count>|<number>|<few>) ?"


def _calendar(year: str, month: str, day: str) -> list[str]:
    which = f"(?:<year> ?{year}|<yearshift>[的の]?) ?"
    return [
        f"(?:{which})?(?:<mm> ?|<hanmonth>){month}(?: ?(?:<day> ?|<handay>){day}(?:[-~到至]<day2>{day})?|份? ?<part>)?",
        f"{which}<season!>",
        f"<year> ?{year}(?![前后後间間代]| ?[전후간대])",
        "<yearshift!>",
    ]


CHINESE = Language(
    script="年月",
    words={
        "named": "大前天, 前天, 昨~天/晚/日, 今~天/晚/早/日, 明~天/晚/早, 后天|後天, 大后天",
        "yearshift": "前年, 去年, 今年, 明年, 后年",
        "shift": "上上~/个/個, 上~/个/個, 这~/个|這~/個|本, 下~/个/個, 下下~/个/個",
        "unit": "天, 周|週|星期|礼拜|个星期|個星期, 周末|週末, 月|个月|個月, 年, 小时|个小时|小時, 分钟, 季度",
        "week": "周|週|星期|礼拜",
        "weekday": "一, 二, 三, 四, 五, 六, 日|天",
        "season": "春~天/季, 夏~天/季, 秋~天/季, 冬~天/季",
        "part": "初|上旬, 中旬, 底|末|下旬",
        "number": _NUMBERS,
        "hanmonth": ",".join(_NUMERALS[:12]),
        "handay": ",".join(_NUMERALS),
        "few": ", 几|幾",
    },
    templates={
        "none": [
            "[如至]今<unit!>",
            "[说聪文证表透]明<unit!>",
            "[以之目提]前<unit!>",
            "[然以之最]后<unit!>",
            "[一两几]<week!>[一二三四五六]次",
        ],
        "named": ["<named!>"],
        "ago": [f"{_N}<unit!>[以之]?前"],
        "ahead": [f"{_N}<unit!>[以之]?[后後]"],
        "unit": ["(?<![以早晚马线一日基成版])<shift><unit!>(?<![天年])"],
        "weekday": ["<shift><week!><weekday>", "(?:周|星期|礼拜)(?![一二三四五六]次)<weekday!>"],
        "calendar": _calendar("年", "月", "[日号號]"),
    },
    habit="每|每个|每個|每逢|每年",
    past="了|过",
    future="要|会|将|打算|计划",
)

JAPANESE = Language(
    script="年月",
    words={
        "named": ", 一昨日|おととい, 昨日|きのう|昨夜|昨晩, 今日|今朝|今夜|今晩|本日, 明日|あした, 明後日|あさって",
        "yearshift": "一昨年|おととし, 去年|昨年, 今年, 来年, 再来年",
        "shift": "先々, 先, 今, 来, 再来",
        "unit": "日, 週|週間, 週末, 月|ヶ月|か月|カ月|ヵ月|ケ月, 年, 時間, 分",
        "weekday": "月曜~/日, 火曜~/日, 水曜~/日, 木曜~/日, 金曜~/日, 土曜~/日, 日曜~/日",
        "season": "春, 夏, 秋, 冬",
        "part": "上旬|初め, 中旬, 下旬|末",
        "number": _NUMBERS,
        "hanmonth": ",".join(_NUMERALS[:12]),
        "handay": ",".join(_NUMERALS),
        "few": ", 数",
        "other": "先日",
    },
    templates={
        "none": ["[说聪文证表透説証]明(?=日)<unit!>"],
        "named": ["<named!>"],
        "lately": ["<other!>"],
        "ago": [f"(?<!月){_N}<unit!>前"],
        "ahead": [f"(?<!月){_N}<unit!>後"],
        "unit": ["<shift>(?=[週月])<unit!>"],
        "weekday": ["(?:<shift>(?P<week>週)の?)?<weekday!>"],
        "calendar": _calendar("年", "月", "日"),
    },
    habit="毎|毎週|毎週の|毎年",
    past="ました|でした|った|した",
    future="予定|つもり|ます",
)

KOREAN = Language(
    script="년월",
    words={
        "named": ", 그저께|그제, 어제|어젯밤|어저께, 오늘, 내일, 모레|내일모레",
        "yearshift": "재작년, 작년|지난해, 올해|금년, 내년, 내후년",
        "shift": "지지난, 지난|저번, 이번, 다음|담, 다다음",
        "unit": "일, 주|주일, 주말, 달|개월, 년, 시간, 분, 분기",
        "weekday": "월요일, 화요일, 수요일, 목요일, 금요일, 토요일, 일요일",
        "season": "봄, 여름, 가을, 겨울",
        "part": "초, 중순, 말",
        "number": "한|일, 두|이, 세|삼, 네, 다섯, 여섯",
        "hanmonth": ",,,,,유,,,,시",
        "handay": "초하루",
        "few": ", 몇",
        "other": "며칠 전|며칠전|엊그제",
    },
    templates={
        "named": ["(?<![가-힣])<named!>(?!날)"],
        "lately": ["<other!>"],
        "ago": [rf"(?<![가-힣])(?<!월\s){_N}<unit!> ?전(?![체부화])"],
        "ahead": [rf"(?<![가-힣])(?<!월\s){_N}<unit!> ?[후뒤]"],
        "unit": ["<shift> ?(?=[주달]|분기)<unit!>(?![제문소식인러])"],
        "weekday": ["(?:<shift> ?(?P<week>주)? ?)?<weekday!>(?!마다)"],
        "calendar": [*_calendar("년", "월", "일"), "<shift> ?<season!>"],
    },
    habit="매주|매년|매달",
    past="[았었했갔왔났봤]",
    future="예정|거예요|거야|겠",
)
