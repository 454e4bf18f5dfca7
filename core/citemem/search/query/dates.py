"""The days that a query names, in English, Chinese or Japanese."""

import re
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import NamedTuple

from citemem import clock

Days = tuple[date, date]
"""From the first day up to, but without, the second."""

_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_COUNTS = {
    **{word: count for count, word in enumerate(_NUMBERS, 1)},
    **{word: count for count, word in enumerate([*"一二三四五六七八九十", "十一", "十二"], 1)},
} | {"a": 1, "couple of": 2, "few": 3, "两": 2, "几": 3}
_VAGUE_COUNTS = ("few", "几", "couple of")
_COUNT = r"\d{1,3}|" + "|".join(sorted(_COUNTS, key=len, reverse=True))
_UNITS = {"天": "day", "日": "day", "周": "week", "週": "week", "星期": "week", "礼拜": "week"}
_UNITS |= {"月": "month", "年": "year", "周末": "weekend", "週末": "weekend"}
_UNITS_BACK = {"this": 0, "这": 0, "本": 0, "今": 0, "上上": 2, "前": 2, "大前": 3, "一昨": 2}
_YEARS_TRIED = 8
"""How far back a month is looked for when the query gives no year."""
_MAY_NAME_PERIOD = re.compile(
    r"\d|day|week|month|year|night|this (?:morning|afternoon|evening)|[天日周週期拜月年晚]"
    r"|\b(?:jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec)"
)
_NOT_A_MONTH = (
    r"(?<![Ii]n )(?<!of )(?<![Dd]uring )(?<!\dth )\b(?:may|march|mar|august)\b"
    r"(?= (?!\d|and |or )\w)"
)
"""In lower case and with more words after it, as in "this may break" and "3 may fail"."""


class Period(NamedTuple):
    spans: list[tuple[int, int]]
    """Each from a time up to another, in microseconds since 1970."""
    words: str
    """The part of the query that names it."""


def named_period(text: str, now: datetime) -> Period | None:
    """The first period that the text names, in the time zone of `now`."""
    if not _MAY_NAME_PERIOD.search(text.lower()):
        return None
    text = re.sub(_NOT_A_MONTH, lambda word: "_" * len(word[0]), text).lower()
    for pattern, parse in _forms(text.isascii()):
        if match := pattern.search(text):
            try:
                days = parse(match.groupdict(), now.date())
                spans = [(_midnight(start, now), _midnight(end, now)) for start, end in days]
            except (ValueError, OverflowError):
                continue
            return Period(spans, match[0])
    return None


_Fields = dict[str, str]
_Parser = Callable[[_Fields, date], list[Days]]


@cache
def _forms(ascii_only: bool) -> list[tuple[re.Pattern[str], _Parser]]:
    day, year = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b", r"(?P<year>(?:19|20)\d\d)"
    month, unit = rf"(?P<month>{_MONTH})\b\.?", "(?P<unit>day|weekend|week|month|year)s?"
    english: list[tuple[str, _Parser]] = [
        (rf"\b{year}[-/](?P<month>\d\d?)(?:[-/](?P<day>\d\d?))?\b", _calendar_date),
        (rf"\b{day} (?:of )?{month}(?:,? ?{year})?", _calendar_date),
        (rf"\b{month} {day}(?:,? ?{year})?", _calendar_date),
        (rf"\b{month},? (?:of )?{year}", _calendar_date),
        (rf"\b(?:in|of|during|last|this|early|mid|late)[ -]{month}", _calendar_date),
        (rf"\b(?:in|of|during) {year}\b", _calendar_date),
        (rf"\b(?P<count>{_COUNT}) {unit} ago\b", _units_ago),
        (
            rf"\b(?:past|(?<=the )last|last(?= (?:{_COUNT}) )) (?:(?P<count>{_COUNT}) )?{unit}\b",
            _past_units,
        ),
        (rf"\b(?P<which>last|this|previous) {unit}\b", _this_or_last),
        (rf"\b(?:last|on|this) (?P<weekday>{'|'.join(_WEEKDAYS)})\b", _weekday),
        (r"\b(?P<which>day before yesterday|yesterday|last night)\b", _named_day),
        (r"\b(?P<which>today|tonight|this (?:morning|afternoon|evening))\b", _named_day),
    ]
    count, units = f"(?P<count>{_COUNT})", "个?(?P<unit>天|日|周|週|星期|礼拜|月|年)"
    chinese: list[tuple[str, _Parser]] = [
        (rf"{count} ?{units}[以之]?前", _units_ago),
        (rf"(?:最近|过去|这|前){count} ?{units}", _past_units),
        (
            rf"(?:{year} ?年|(?P<which>[今去前])年)? ?(?P<month>{_COUNT}) ?月份?"
            r"(?: ?(?P<day>\d\d?) ?[日号])?",
            _calendar_date,
        ),
        (rf"{year} ?年", _calendar_date),
        ("(?P<which>上上|上|这|本)个?(?:周|星期|礼拜)(?P<weekday>[一二三四五六日天])", _weekday),
        ("(?P<which>上上|上|这|本|先|今)个?(?P<unit>[周週]末|周|週|星期|礼拜|月)", _this_or_last),
        ("(?P<which>大前|一昨|(?<![以之目])前|昨|今|去)(?P<unit>天|日|晚|年)", _this_or_last),
    ]
    return [
        (re.compile(form), parse) for form, parse in (english if ascii_only else chinese + english)
    ]


def _calendar_date(fields: _Fields, today: date) -> list[Days]:
    name, day = fields.get("month"), fields.get("day")
    if fields.get("year"):
        years = [int(fields["year"])]
    elif fields.get("which"):
        years = [today.year - _UNITS_BACK.get(fields["which"], 1)]
    else:
        years = [today.year - back for back in range(_YEARS_TRIED)]
    if not name:
        return [(date(years[0], 1, 1), date(years[0] + 1, 1, 1))]
    month = _MONTHS.index(name[:3]) + 1 if name[:3] in _MONTHS else _number(name)
    firsts = [date(year, month, 1) for year in years]
    if day:
        return [_unit_before(first + timedelta(int(day) - 1), "day", 0) for first in firsts]
    return [_unit_before(first, "month", 0) for first in firsts]


def _this_or_last(fields: _Fields, today: date) -> list[Days]:
    unit = _UNITS.get(fields["unit"], fields["unit"]).replace("晚", "day")
    return [_unit_before(today, unit, _UNITS_BACK.get(fields["which"], 1))]


def _units_ago(fields: _Fields, today: date) -> list[Days]:
    unit, count = _UNITS.get(fields["unit"], fields["unit"]), _number(fields["count"])
    if fields["count"] not in _VAGUE_COUNTS:
        return [_unit_before(today, unit, count)]
    start, _ = _unit_before(today, unit, count + 2)
    _, end = _unit_before(today, unit, count - 1)
    return [(start, end)]


def _past_units(fields: _Fields, today: date) -> list[Days]:
    unit = _UNITS.get(fields["unit"], fields["unit"])
    days = {"day": 1, "month": 31, "year": 366}.get(unit, 7) * _number(fields["count"] or "1")
    return [(today - timedelta(days), today + timedelta(1))]


def _named_day(fields: _Fields, today: date) -> list[Days]:
    back = {"day before yesterday": 2, "yesterday": 1, "last night": 1}.get(fields["which"], 0)
    return [_unit_before(today, "day", back)]


def _weekday(fields: _Fields, today: date) -> list[Days]:
    name = fields["weekday"]
    if name in _WEEKDAYS:
        return [_unit_before(today, "day", (today.weekday() - _WEEKDAYS.index(name)) % 7 or 7)]
    monday, _ = _unit_before(today, "week", _UNITS_BACK.get(fields["which"], 1))
    return [_unit_before(monday + timedelta(_COUNTS.get(name, 7) - 1), "day", 0)]


def _unit_before(day: date, unit: str, back: int) -> Days:
    """The calendar unit that lies `back` units before the one that holds `day`."""
    if unit == "year":
        return date(day.year - back, 1, 1), date(day.year - back + 1, 1, 1)
    if unit == "month":
        month = day.year * 12 + day.month - 1 - back
        return _first_day(month), _first_day(month + 1)
    if unit == "day":
        return day - timedelta(back), day - timedelta(back - 1)
    monday = day - timedelta(day.weekday() + 7 * back)
    return monday + timedelta(5 if unit == "weekend" else 0), monday + timedelta(7)


def _first_day(months_since_year_zero: int) -> date:
    year, month = divmod(months_since_year_zero, 12)
    return date(year, month + 1, 1)


def _number(word: str) -> int:
    return _COUNTS.get(word) or int(word)


def _midnight(day: date, now: datetime) -> int:
    return clock.micros(datetime.combine(day, time(), now.tzinfo))
