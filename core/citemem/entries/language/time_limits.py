"""Whether a sentence says that something holds only until a certain day."""

import re
from datetime import date, timedelta

from citemem.entries.language.resolved_dates import is_named_in
from citemem.index.claims import content_words, related
from citemem.text.patterns import has

_BETWEEN_CLAIMS = r"(?i)[.!?;]\s|[。！？；\n]|(?:,| and| but)(?= (?:i|we|my|our)\b)|，(?=我)"
_OF_THE_SPEAKER = r"(?i)\b(?:i|we)\b[^,.;!?]*"
"""Here an "and" may join two claims. In "hold my parcels and letters" it joins two things."""
_LIMIT = (
    r"\b(?:until|till?|through|thru|expires?|expiring|ends?|(?:up|valid) to|from\b.{1,30}\bto"
    r"|back (?:on|in|by)|for (?:the )?(?:next|coming|rest of)|bis|jusqu|hasta|até|fino)\b"
    r"|(?:'m|'re|'ll|\b(?:am|are|is|will|only|hold|pause))\b.{0,60}"
    r"\b(?:today|tonight|tomorrow|(?:this|next) (?:week|month)|for \w+ (?:day|week|month))"
    r"|到(?=[周下这本明月年\d]|星期)|之前|以前|为止|截止|[这本下]个?(?:周|星期|月)|未来|接下来"
)
"""A period alone is a limit only in the present: not in "I have had this cough for two weeks"."""
_PERIODS = {
    r"\b(?:today|tonight)\b|今天|今晚": (0, 0),
    r"\btomorrow\b|明天": (1, 1),
    r"\b(?:this|the) week(?:end)?\b|[这本]个?(?:周|星期)": (0, 7),
    r"\bnext week(?:end)?\b|下个?(?:周|星期)": (1, 14),
    r"\b(?:this|the) month\b|[这本]个?月|月底": (0, 31),
    r"\bnext month\b|下个?月": (1, 62),
    r"\b(?:this|the) year\b|年底": (0, 366),
}
"""Each phrase, and the first and last day on which it can end, counted from the day it was said."""
_WEEKDAYS = [
    rf"\b{english}(?:[a-z]{{0,3}}day|s?)\b|(?:周|星期)[{chinese}]"
    for english, chinese in zip(
        ["mon", "tue", "wed", "thu", "fri", "sat", "sun"], [*"一二三四五六", "日天"], strict=True
    )
]
_COUNTS = {
    word: count
    for count, words in enumerate(
        ["a one 一", "two 二 两", "three 三", "four 四", "five 五", "six 六", "seven 七"], 1
    )
    for word in words.split()
} | {"eight": 8, "nine": 9, "ten": 10, "十": 10}
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "天": 1, "周": 7, "星期": 7, "个月": 30}
_DURATION = rf"(?i)(\d{{1,3}}|{'|'.join(_COUNTS)}) ?({'|'.join(_UNIT_DAYS)})"
_ONLY_A_TIME = (
    rf"(?i){'|'.join([*_PERIODS, *_WEEKDAYS])}|\d+\w*|\b(?:until|till?|through|only|just)\b"
)


def limits_to(statement: str, subject: str, last_day: date, said_on: date) -> bool:
    """Whether the statement limits `subject` to a time that can end on `last_day`.

    "I am allergic to nuts and away until Friday" limits only the second.
    """
    # "Until Monday" may end on Sunday, and a day's end may be written as the next one's start.
    days = [last_day + timedelta(slack) for slack in (-1, 0, 1)]
    apart = re.sub(_OF_THE_SPEAKER, lambda said: re.sub(" (?:and|but) ", ". ", said[0]), statement)
    claims = re.split(_BETWEEN_CLAIMS, apart)
    limited = [
        claim
        for claim in claims
        if has(_LIMIT, claim) and any(_can_mean(claim, day, said_on) for day in days)
    ]
    if last_day < said_on or not limited:
        return False
    if any(not content_words(re.sub(_ONLY_A_TIME, " ", claim)) for claim in limited):
        return True  # such as the answer to "For how long?"
    about_it = [claim for claim in claims if related(claim, subject)]
    return bool(about_it) and all(claim in limited for claim in about_it)


def _can_mean(claim: str, day: date, said_on: date) -> bool:
    ahead = (day - said_on).days
    for count, unit in re.findall(_DURATION, claim):
        days = _UNIT_DAYS[unit.lower()]
        if abs(ahead - days * (_COUNTS.get(count.lower()) or int(count))) <= days // 7:
            return True
    return (
        is_named_in(claim, day)
        or (0 <= ahead <= 14 and has(_WEEKDAYS[day.weekday()], claim))
        or any(
            first <= ahead <= last and has(each, claim) for each, (first, last) in _PERIODS.items()
        )
    )
