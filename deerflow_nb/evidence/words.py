"""The words around a number: what they call it, which way it moved, and how exact it claims to be."""

import re
from functools import lru_cache

from deerflow_nb.evidence.dates import DATE, MONTH_NAME, MONTHS, moments

Words = frozenset[str]

_SYNONYMS = {
    "mean": "average averaged averaging avg 平均 均值",
    "median": "p50 中位",
    "std": "sd stdev deviation 准差",
    "max": "maximum highest largest biggest peak peaked oldest 最大 最高",
    "min": "minimum lowest smallest youngest 最小 最低",
    "count": "n size 数量",
    "total": "sum overall all 合计 总计",
    "share": "proportion fraction 占比 比例",
    "missing": "null nan na 缺失",
    "female": "women woman 女性",
    "male": "men man 男性",
    "correlation": "corr correlated",
    "old": "older",
    "young": "younger",
}
_CANONICAL = {word: name for name, others in _SYNONYMS.items() for word in others.split()}
STATISTICS = frozenset(["mean", "median", "std", "max", "min", "count", "total", "share"])
_FILLER = frozenset(
    re.findall(
        r"\w+",
        "a an and are as at be by for from had has have in is it its of on or per s than that the their"
        " them there these they this to was were which with about np float64 int64 dtype name true false",
    )
)
_WORD = re.compile(
    rf"(?P<month>{MONTH_NAME})|(?P<cjk>[\u3400-\u9fff]+)"
    r"|(?P<level>(?<![0-9.])[0-9]{1,2}(?:%|th percentile))"
    r"|[0-9]+[.,][0-9.,]*[0-9]|[0-9]+|[A-Z]+(?![a-z])[0-9]*|[^\W\d_\u3400-\u9fff][a-zß-ÿа-я]*[0-9]*"
)
_R_SQUARED = re.compile(r"(?<![A-Za-z])[Rr](?:\^\{?2|²|[-_ ]?squared)")
_MEASURE_WORDS = frozenset("个辆台件人元次笔天家年月的为")
_LETTER_LABEL = re.compile(r"(?:^|(?<=[A-Za-z] ))A(?![A-Za-z]| (?!is|has|had|was|and)[a-z0-9])")

_UP = (
    r"\b(?:rose|ris(?:es?|en|ing)|gr[eo]w(?:s|n|th|ing)?|increas\w+|gain\w*|up|climb\w*|jump\w*|surg\w+)"
    r"|增长|增加|上升|上涨|涨幅|增幅|提升|提高"
)
_DOWN = (
    r"\b(?:fell|fall\w*|drop\w*|declin\w+|decreas\w+|down|los[ts]\w*|shr[aiu]nk\w*|slip\w*|dip\w*|cut"
    r"|reduc\w+|plung\w+|slid|contract(?:ed|ion))|下降|减少|下跌|下滑|跌幅|降幅|降低|亏损|回落|负增长|缩减"
)
_HEDGE = (
    r"\b(?:about|around|roughly|approx\w*\.?|nearly|near|almost|some|circa|close to|estimated?)|[~≈约近]|大概"
)
_BRIDGE = (
    rf"(?:[\s*_`$€£¥￥了达为]|by\b|of\b|only|just|another|over|more than|\w+ly\b|超过|{_HEDGE}){{0,8}}\Z"
)
_MOVED_BEFORE = re.compile(rf"(?:(?P<down>{_DOWN})|{_UP}){_BRIDGE}", re.I)
_MOVED_AFTER = re.compile(
    r"[\s*_`]*(?:(?P<down>lower|less|fewer|smaller|drop|decline|decrease|fall|loss|reduction|的(?:降幅|跌幅|下降))"
    r"|higher|more|larger|greater|rise|increase|growth|gain|的(?:增幅|涨幅|增长))(?![a-z])"
)
_HEDGED_BEFORE = re.compile(rf"(?:{_HEDGE})[^0-9.;,，。]{{0,12}}\Z", re.I)
_HEDGED_AFTER = re.compile(r" or so|[^0-9.;,，。]{0,3}(?:左右|上下)")
_GAP = r"[\s*_`$€£¥￥]*\Z"
_ABOVE = re.compile(rf"(?:\b(?:over|above|more than|at least|exceed\w*)|[>≥]|超过?|逾|高于|大于){_GAP}", re.I)
_BELOW = re.compile(rf"(?:\b(?:under|below|less than|fewer than)|[<≤]|不到|不足|低于|小于){_GAP}", re.I)
BELOW_ZERO = re.compile(r"(?:\bminus|\bnegative|零下|负)[ $]*\Z", re.I)
MAY_BE_NEGATIVE = re.compile(
    rf"{_DOWN}|gap|differ|drawdown|deficit|negativ|below|lower|less|fewer|behind|short|absolute|magnitude"
    r"|inverse|apart|worse|±|[差低少负降跌减亏]|回撤",
    re.I,
)
SIGNED_LABELS = frozenset(["change", "growth", "return", "同比", "环比", "增长", "yoy", "qoq", "mom"])


@lru_cache(maxsize=8192)
def words(text: str) -> Words:
    """Comparable words: singular, lower case, one name for each synonym, and Chinese as pairs."""
    found: set[str] = {"letter a"} if _LETTER_LABEL.search(text) else set()
    for date in DATE.findall(text):
        for moment in moments(date)[:1]:
            period = f"month {moment.month}" if moment.month else moment.quarter and f"q{moment.quarter}"
            found.update(
                str(part) for part in (moment.year, period, moment.day and f"day {moment.day}") if part
            )
    for match in _WORD.finditer(_R_SQUARED.sub("r2", DATE.sub(" ", text))):
        word = match[0].lower()
        if match["month"]:
            found.add(f"month {MONTHS.index(word[:3]) + 1}")
        elif match["cjk"]:
            runs = [word] if len(word) <= 2 else re.findall("[^的了为是约]{2,}", word)
            found.update(run[at : at + 2] for run in runs for at in range(max(1, len(run) - 1)))
        elif match["level"]:
            found.add("p" + word.removesuffix("%").removesuffix("th percentile"))
        elif word not in _FILLER and "." not in word and "," not in word:
            found.add(_singular(word))
    return frozenset(_CANONICAL.get(word, word) for word in found - _MEASURE_WORDS)


def _singular(word: str) -> str:
    if len(word) > 4 and word.endswith("ies"):
        return word[:-3] + "y"
    return word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith("ss") else word


def is_chinese(text: str) -> bool:
    return len(re.findall(r"[\u3400-\u9fff]", text)) * 10 > len(text)


def direction(before: str, after: str) -> int:
    """-1 for "fell 12%", 1 for "a 12% rise", and 0 for "fell to 12%"."""
    moved = _MOVED_BEFORE.search(before) or _MOVED_AFTER.match(after)
    return 0 if not moved else -1 if moved["down"] else 1


def is_hedged(before: str, after: str) -> bool:
    return bool(_HEDGED_BEFORE.search(before) or _HEDGED_AFTER.match(after))


def bound(before: str, after: str) -> int:
    """1 when the true value is said to lie above the number, and -1 below."""
    if _ABOVE.search(before) or after.startswith(("+", "多", "余")):
        return 1
    return -1 if _BELOW.search(before) else 0
