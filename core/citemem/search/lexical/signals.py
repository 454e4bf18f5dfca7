"""What is measured of each candidate. `weights.py` says how much each signal counts."""

from __future__ import annotations

from math import log, sqrt
from typing import TYPE_CHECKING

from citemem.index import document
from citemem.index.keys import SEQ_BITS, SEQ_MASK
from citemem.search.lexical.evidence import ASKED, HELD, LEADING, PLANE, STRENGTH

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

    from citemem.search.lexical.candidates import Candidates
    from citemem.search.lexical.evidence import Evidence
    from citemem.search.query.analysis import Question

VOICES = ("user", "person", "reply", "user_to_agent", "agent_reply", "agent_step", "tool")
"""Each has its own weights, since a signal means different things in each.

`user` also stands for entries. A `person` is one of several named people in a chat, and an
`agent_step` is an assistant's message that calls a tool.
"""
_USER, _PERSON, _REPLY, _USER_TO_AGENT, _AGENT_REPLY, _AGENT_STEP, _TOOL = range(len(VOICES))

MATCH_SIGNALS = (
    "held",  # the weight of the terms in its prose
    "strength",  # the same, by how much of the text they make up
    "leading",  # the same, of those among its first words
    "count",  # how many terms it holds, however common
    "new",  # terms that the two messages before did not hold
    "only_asks",  # terms held by a message that ends in a question
    "answers",  # terms that the message before asked about
    "resumes",  # terms that it lacks, and that the message before the last one holds
    "with_earlier",  # terms that it or one of the four before holds
    "with_nearby",  # for a brief message: terms within eight before and four after
    "next",  # terms that the next message holds
    "session",  # the strength of the best message in its session
    "traffic",  # terms that are only in its tool calls or output
    "position",  # how late in its session it comes
    "speaker",  # the question names who wrote it
    "period",  # the question names when
)
FORM_SIGNALS = (
    "voice",
    "length",
    "short",
    "asks",
    "numbered",
    "explains",
    "standing",  # it has a word such as "always" or "prefer"
    "rule",  # the same, in a sentence or so
    "expected",  # it has the time, number, name or cause that the question asks for
    "about_user",  # the question says "I" or "my"
    "entry",
)
MEANING_SIGNALS = ("close", "closest", "previous_close", "next_close", "near_close")

_STRENGTH_SCALE = 1.4
"""Makes one mention in a text of the usual length worth 1."""
_BRIEF = 9 << document.FLAG_BITS
"""Texts of up to about 16 terms have a smaller shape."""
_WEEK = 7 * 24 * 3600 * 10**6


def measure(
    question: Question, evidence: Evidence, candidates: Candidates
) -> Iterator[tuple[int, int, int, tuple[float, ...]]]:
    """Each candidate's key, voice, shape and `MATCH_SIGNALS`. This is a search's hottest loop."""
    planes_of, traffic_of = evidence.prose.get, evidence.traffic.get
    unit, whole_terms = evidence.unit, evidence.whole_terms
    strength_unit = _STRENGTH_SCALE * unit
    count_unit = 1 / sqrt(whole_terms.bit_count() or 1)
    session_best, spans = candidates.session_best.get, question.spans
    speakers = speaker_signals(question, {traits[3] for traits in candidates.traits.values()})
    for key, (at, _, shape, speaker, _) in candidates.traits.items():
        own, traffic = planes_of(key, 0), traffic_of(key, 0) & HELD
        previous, second = planes_of(key - 1, 0), planes_of(key - 2, 0)
        following = planes_of(key + 1, 0)
        earlier = previous | second | planes_of(key - 3, 0) | planes_of(key - 4, 0)
        held, lacked = own & HELD, HELD & ~own
        held_weight, strength = unit * held.bit_count(), (own & STRENGTH).bit_count()
        with_nearby = 0.0
        if shape < _BRIEF:
            nearby = earlier | following
            for step in (-8, -7, -6, -5, 2, 3, 4):
                nearby |= planes_of(key + step, 0)
            # Shifting by a plane lends a neighbour's terms only as strongly as it holds them.
            with_nearby = unit * (nearby >> PLANE & HELD | held).bit_count()
        yield (
            key,
            _voice(shape, speaker, question),
            shape,
            (
                held_weight,
                strength_unit * strength,
                unit * (own & LEADING).bit_count(),
                count_unit * ((held | traffic) & whole_terms).bit_count(),
                unit * (held & ~(previous | second)).bit_count(),
                held_weight if shape & document.ASKS else 0,
                strength_unit * (previous & ASKED).bit_count(),
                strength_unit * (second >> PLANE & lacked).bit_count(),
                unit * (earlier >> PLANE & HELD | held).bit_count(),
                with_nearby,
                unit * (following & HELD).bit_count(),
                strength_unit * max(session_best(key >> SEQ_BITS, 0), strength),
                unit * (traffic & lacked).bit_count(),
                log(key & SEQ_MASK or 1) / 3,
                speakers[speaker],
                2 * nearness(at, spans) if spans else 0,
            ),
        )


def form_signals(shape: int, expects: int, about_user: bool) -> tuple[float, ...]:
    """The `FORM_SIGNALS`, which follow from a candidate's shape and the kind of question."""
    is_entry = bool(shape & document.ENTRY)
    # An entry is no worse for being short, and tool output has no prose to measure.
    octaves = 4 if is_entry or shape & document.FROM_TOOL else (shape >> document.FLAG_BITS) / 2
    standing = bool(shape & document.STANDING)
    return (
        1,
        octaves / 4,
        max(0, 4 - octaves) / 2,
        bool(shape & document.ASKS),
        bool(shape & document.NUMBERED),
        bool(shape & document.EXPLAINS),
        standing,
        standing and octaves <= 4.5,
        bool(shape & expects),
        about_user,
        is_entry,
    )


def meaning_signals(key: int, closeness: Mapping[int, float], usual: float) -> tuple[float, ...]:
    """The `MEANING_SIGNALS`. `usual` stands in for a text that has no vector yet."""
    own = closeness.get(key, usual)
    around = [closeness.get(key + step, min(own, usual)) for step in (-2, -1, 1)]
    return 3 * own, 3 * own * abs(own), 3 * around[1], 3 * around[2], 3 * max(own, *around)


def speaker_signals(question: Question, speakers: set[str]) -> dict[str, float]:
    """The first speaker that a question names is usually its subject."""
    signals = dict.fromkeys(speakers, 0.0)
    for position, (name, count) in enumerate(question.speakers.items()):
        # Naming one of many speakers says more than naming one of two.
        signal = 1 + log(max(1, question.size / count / 2)) / 4
        for speaker in speakers:
            if not signals[speaker] and name in speaker.split():
                signals[speaker] = signal / 2 if position else signal
    return signals


def nearness(at: int, spans: Sequence[tuple[int, int]]) -> float:
    """People tell of a day on that day, or in the week after."""
    if any(start <= at < end for start, end in spans):
        return 1
    return 0.3 if any(end <= at < end + _WEEK for _, end in spans) else 0


def _voice(shape: int, speaker: str, question: Question) -> int:
    if shape & document.FROM_TOOL:
        return _TOOL
    if shape & document.CALLS:
        return _AGENT_STEP
    if shape & document.ENTRY:
        return _USER
    if speaker and question.between_people:
        return _PERSON
    if question.with_agent:
        return _USER_TO_AGENT if shape & document.FROM_USER else _AGENT_REPLY
    return _USER if shape & document.FROM_USER else _REPLY
