"""Recognising the date that a model wrote in place of "tomorrow" or "next Friday"."""

import re
from datetime import date, timedelta

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_CHINESE_WEEK = r"个?(?:周|星期)[一二三四五六日天]?"
_DATE = re.compile(
    rf"(?:\bas of )?(?:\d{{4}}-\d\d(?:-\d\d)?\b|(?:\d{{4}}年)?\d{{1,2}}月(?:\d{{1,2}}[日号])?"
    rf"|\b(?:{_DAY} {_MONTH}|{_MONTH} {_DAY})\b(?:,? \d{{4}})?|\b{_MONTH} \d{{4}})",
    re.IGNORECASE,
)
_RELATIVE = {
    r"\b(?:today|tonight|this (?:morning|afternoon|evening))\b|今天|今晚": (0, 0),
    r"\btomorrow\b|明天": (1, 1),
    r"\byesterday\b|\blast night\b|昨天": (-1, -1),
    rf"\b(?:next|this|on) (?:{_WEEKDAY}|week|weekend)\b|[下这本]{_CHINESE_WEEK}": (-6, 14),
    rf"\blast (?:{_WEEKDAY}|week|weekend)\b|上{_CHINESE_WEEK}": (-14, -1),
    r"\bnext month\b|下个月": (1, 62),
    r"\blast month\b|上个月": (-62, -1),
}
"""Each phrase, and the first and last day that it can mean, counted from the day it was said."""


def with_dates_of(claim: str, statement: str, said_on: date) -> str:
    """The statement, with the claim's date in place of each phrase that can mean that date."""
    for written in _DATE.findall(claim)[:5]:
        for phrase, (first, last) in _RELATIVE.items():
            days = (said_on + timedelta(offset) for offset in range(first, last + 1))
            if any(_names(written, day) for day in days):
                statement = re.sub(phrase, f" {written} ", statement, count=1, flags=re.IGNORECASE)
    return statement


def is_named_in(text: str, day: date) -> bool:
    """Whether the text has a date, a month or an ordinal, as in "the 5th", that fits this day."""
    if written := _DATE.findall(text):
        return any(_names(each, day) for each in written)
    if months := re.findall(rf"(?i)\b{_MONTH}\b", text):
        return any(_names(month, day) for month in months)
    return str(day.day) in re.findall(r"(\d+)(?:st|nd|rd|th|[日号])", text)


def _names(written: str, day: date) -> bool:
    """Whether a date, which may lack its year or its day, fits this day."""
    numbers = [int(number) for number in re.findall(r"\d+", written)]
    if any(number > 31 and number != day.year for number in numbers):
        return False
    numbers = [number for number in numbers if number <= 31]
    if month := re.search(_MONTH, written, re.IGNORECASE):
        numbers.insert(0, _MONTHS.index(month[0][:3].lower()) + 1)
    return numbers in ([day.month], [day.month, day.day])
