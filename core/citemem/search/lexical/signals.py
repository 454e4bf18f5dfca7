"""What is measured of each candidate. `weights.json` says how much each signal counts."""

from __future__ import annotations

from functools import cache
from math import log, sqrt
from typing import TYPE_CHECKING

from citemem.index import document
from citemem.index.keys import SEQ_BITS, SEQ_MASK
from citemem.search.lexical.evidence import ASKED, HELD, PLANE, STRENGTH

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from citemem.search.lexical.candidates import Candidates
    from citemem.search.lexical.evidence import Evidence
    from citemem.search.query.analysis import Question

VOICES = ("user", "person", "reply", "user_to_agent", "agent_reply", "agent_step", "tool")
"""Each has its own weights, since a signal means different things in each.

`user` also stands for entries. A `person` is one of several named people in a chat, and an
`agent_step` is an assistant's message that calls a tool.
"""

MATCH_SIGNALS = (
    "strength",  # the weight of the terms in its prose, by how much of it they make up
    "matches",  # its prose holds any of them
    "count",  # how many terms it holds, however common
    "answers",  # terms that the message before asked about
    "resumes",  # terms that it lacks, and that the message before the last one holds
    "with_earlier",  # terms that it or one of the four before holds
    "next",  # terms that the next message holds
    "goes_on",  # terms that it lacks, and that the message after the next holds
    "session",  # the strength of the best message in its session
    "traffic",  # terms that are only in its tool calls or output
    "opening",  # how early in its session it comes
    "speaker",  # the question names who wrote it
    "period",  # the question names when
)
FORM_SIGNALS = (
    "voice",
    "length",
    "short",
    "asks",
    "prefers",  # it opens with a word such as "prefer"
    "instructs",  # it is a standing instruction
    "telling",  # how many it has of: a time, a name, a number, "I"
    "expected",  # it has the time, number, name or cause that the question asks for
    "about_user",  # the question says "I" or "my"
    "about_assistant",  # the question asks what "you" said
    "entry",
)

_STRENGTH_SCALE = 1.4
"""Makes one mention in a text of the usual length worth 1."""
_SOURCE = document.FROM_USER | document.FROM_TOOL | document.CALLS | document.ENTRY
_TELLING = document.TIMED | document.NAMING | document.NUMBERED | document.PERSONAL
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
    unnamed, named = (
        _voices(False, question.with_agent),
        _voices(question.between_people, question.with_agent),
    )
    for key, (at, _, shape, speaker, _) in candidates.traits.items():
        own, previous, second = planes_of(key, 0), planes_of(key - 1, 0), planes_of(key - 2, 0)
        earlier = previous | second | planes_of(key - 3, 0) | planes_of(key - 4, 0)
        held, traffic = own & HELD, traffic_of(key, 0) & HELD
        lacked = HELD ^ held
        strength, best = (own & STRENGTH).bit_count(), session_best(key >> SEQ_BITS, 0)
        # Shifting by a plane lends a neighbour's terms only as strongly as it holds them.
        signals = (
            strength_unit * strength,
            1.0 if own else 0.0,
            count_unit * ((held | traffic) & whole_terms).bit_count(),
            strength_unit * (previous & ASKED).bit_count(),
            strength_unit * (second >> PLANE & lacked).bit_count(),
            unit * (earlier >> PLANE & HELD | held).bit_count(),
            unit * (planes_of(key + 1, 0) & HELD).bit_count(),
            strength_unit * (planes_of(key + 2, 0) >> PLANE & lacked).bit_count(),
            strength_unit * (best if best > strength else strength),
            unit * (traffic & lacked).bit_count() if traffic else 0.0,
            1 / (key & SEQ_MASK or 4),
            speakers[speaker],
            2 * _nearness(at, spans) if spans else 0.0,
        )
        yield key, (named if speaker else unnamed)[shape & _SOURCE], shape, signals


def form_signals(
    shape: int, expects: int, about_user: bool, about_assistant: bool
) -> tuple[float, ...]:
    """The `FORM_SIGNALS`, which follow from a candidate's shape and the kind of question."""
    is_entry = bool(shape & document.ENTRY)
    # An entry is no worse for being short, and tool output has no prose to measure.
    octaves = 4 if is_entry or shape & document.FROM_TOOL else (shape >> document.FLAG_BITS) / 2
    return (
        1,
        octaves / 4,
        max(0, 4 - octaves) / 2,
        bool(shape & document.ASKS),
        2 * bool(shape & document.PREFERS),
        2 * bool(shape & document.INSTRUCTS),
        (shape & _TELLING).bit_count() / 2,
        bool(shape & expects),
        about_user,
        2 * about_assistant,
        is_entry,
    )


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


def _nearness(at: int, spans: Sequence[tuple[int, int]]) -> float:
    """People tell of a day on that day, or in the week after."""
    if any(start <= at < end for start, end in spans):
        return 1
    return 0.3 if any(end <= at < end + _WEEK for _, end in spans) else 0


@cache
def _voices(is_person: bool, with_agent: bool) -> list[int]:
    """The voice for each value of a shape's `_SOURCE` flags."""

    def voice(source: int) -> str:
        if source & document.FROM_TOOL:
            return "tool"
        if source & document.CALLS:
            return "agent_step"
        if source & document.ENTRY:
            return "user"
        if is_person:
            return "person"
        if with_agent:
            return "user_to_agent" if source & document.FROM_USER else "agent_reply"
        return "user" if source & document.FROM_USER else "reply"

    return [VOICES.index(voice(source)) for source in range(_SOURCE + 1)]
