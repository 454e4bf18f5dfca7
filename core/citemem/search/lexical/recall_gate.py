"""Which hits are worth putting into a prompt that did not ask for them.

A message must be of a sort that can help, and memory must hold the turn's subject. With a coding
agent it nearly always does, so there `turn_model` also judges whether the turn leans on the past.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from citemem.index import document, word_lists
from citemem.index.keys import SEQ_MASK
from citemem.index.languages import function_terms
from citemem.index.terms import STOP_TERMS, content_terms, is_character, is_pair, terms
from citemem.model.entry import Hit
from citemem.search.lexical import routines, turn_model
from citemem.search.lexical.evidence import ASKED
from citemem.search.query.analysis import is_short_question
from citemem.text.sentences import sentences

if TYPE_CHECKING:
    from citemem.model.message import Message
    from citemem.protocols.index import Index
    from citemem.search.lexical.ranking import Place, Ranking
    from citemem.search.query.analysis import Question

LOOKED_AT = 24
"""How many of the best places the gate chooses from."""
_JUDGED = 6
"""How many of the best hits decide whether memory holds the subject."""
_COVERAGE = 0.52
_CLOSE = 0.42
"""The closeness of meaning that does as well as coverage."""
_WHOLE = 5
"""A long turn is about several things. This many rare terms count as all of one."""
_MOST_BEHIND = 7.0
"""Hits whose score is lower than the best one's by more than this are dropped."""
_BUSY = 60
"""With an agent and this many texts, a turn's words are in memory by chance."""
_UNDER_WAY = 20
"""So many messages into a session, a turn seldom needs an earlier one, however small the store."""
_FEW, _SURE = 5, 2.0
"""How many messages such a turn gets, unless it is a question about the past with these odds."""
_FEWEST_STEP_TERMS = 12
_IDLE = word_lists.SMALL_TALK | word_lists.LIGHT | STOP_TERMS
_CHORES = _IDLE | word_lists.CHORES
_COURTESY = word_lists.SMALL_TALK | word_lists.PLEASANTRY | STOP_TERMS
_ACKNOWLEDGEMENT = _COURTESY | _IDLE | word_lists.ACKNOWLEDGING


def is_small_talk(question: Question) -> bool:
    """Whether the turn has no subject, like a greeting or "ok, go on"."""
    if _asks_for_period(question):
        return False
    subject = _subject(question)
    if not word_lists.SMALL_TALK.isdisjoint(question.terms) or len(question.terms) <= 3:
        subject -= word_lists.PLEASANTRY
    return not subject


def relevant(ranking: Ranking, index: Index) -> list[tuple[Place, Hit]]:
    """The places that are worth showing, with their hits: entries, and then messages."""
    places = ranking.places(LOOKED_AT)
    entries = [place for place in places if not place.key & SEQ_MASK]
    messages = _worth_showing(ranking, places)
    if messages and not _holds_subject(ranking, places):
        messages = []
    messages = _for_turn(ranking, messages, index)
    if messages and ranking.question.has_traffic and not _looks_back(ranking.question):
        stale = routines.old_readings(ranking, messages, index)
        messages = [place for place in messages if place.key not in stale]
    if not messages and not _holds_subject(ranking, entries):
        entries = [place for place in entries if place.key in ranking.keywords]
    chosen = entries + messages
    ranked = [place.score for place in chosen if place.key not in ranking.keywords]
    least = max(ranked, default=0) - _MOST_BEHIND
    dated = set(ranking.question.dated) if _asks_for_period(ranking.question) else ()
    chosen = [place for place in chosen if place.score >= least or place.key in dated]
    hits = index.hits([place.key for place in chosen]) if chosen else {}
    return [
        (place, hit)
        for place in chosen
        if (hit := hits.get(place.key))
        and not (hit.kind == "message" and _only_acknowledges(hit, _answers(ranking, place)))
    ]


def _worth_showing(ranking: Ranking, places: list[Place]) -> list[Place]:
    """The best messages, less tool output, bare calls and questions, and stale reports."""
    question = ranking.question
    looks_back = _looks_back(question)
    # "What is the weather today?" is not answered by what the assistant said on another day.
    asks_about_now = not looks_back and not word_lists.TODAY.isdisjoint(question.terms)
    kept = []
    for place in places:
        shape = ranking.traits[place.key][2]
        length = document.length_of(shape)
        if shape & (document.ENTRY | document.FROM_TOOL):
            continue
        if shape & document.CALLS and length < _FEWEST_STEP_TERMS:
            continue
        is_stale = asks_about_now and not shape & document.FROM_USER
        if (is_stale and place.key not in question.dated) or shape & document.BARE_QUESTION:
            continue
        is_on_subject = place.key in ranking.evidence.prose or place.key in ranking.nearest()
        may_repeat = looks_back or _is_users_statement(shape)
        if place.repeats < routines.OFTEN or (
            may_repeat and (is_on_subject or _answers(ranking, place))
        ):
            kept.append(place)
    return kept


def _for_turn(ranking: Ranking, messages: list[Place], index: Index) -> list[Place]:
    """Those of the messages that a turn of this sort gets."""
    question, subject = ranking.question, _subject(ranking.question)
    if not messages or _asks_for_period(question):
        return messages
    is_request = word_lists.QUESTION_WORDS.isdisjoint(question.terms) and not _looks_back(question)
    # "Review PR 340" is a mere chore too, unless memory has heard of 340.
    topics = [term for term in subject if term in ranking.evidence.term_bits or not term.isdigit()]
    if is_request and all(_is_among(term, _CHORES) for term in topics):
        return []
    if not question.with_agent:
        return messages
    turn = turn_model.AgentTurn(ranking, index)
    if question.size < _BUSY and turn.position < _UNDER_WAY:
        return messages
    odds = turn_model.log_odds(turn.signals(messages))
    if odds < 0:
        return []
    if is_short_question(question.text):
        return messages if odds >= _SURE else messages[:_FEW]
    return turn.background(messages, _FEW)


def _holds_subject(ranking: Ranking, places: list[Place]) -> bool:
    question, best = ranking.question, [place.key for place in places[:_JUDGED]]
    if not best:
        return False
    # The more a store holds, the more of any request's words it holds by chance.
    strictness = question.size / (question.size + 8)
    if question.speakers:
        strictness *= 0.3
    elif not word_lists.REMINDER.isdisjoint(question.terms):
        strictness *= 0.55
    closest = max([ranking.nearest().get(key, 0) for key in best]) if ranking.trust > 0.5 else 0
    return (
        _asks_for_period(question)
        or closest >= _CLOSE * (0.4 + 0.6 * strictness)
        or _coverage(ranking, best) >= _COVERAGE * strictness
    )


def _coverage(ranking: Ranking, keys: list[int]) -> float:
    """The greatest share of the turn's subject that one hit holds, with its neighbours."""
    subject, evidence = _subject(ranking.question), ranking.evidence
    unknown = ranking.matches.unknown_weight
    known = {match.term: match.weight for match in ranking.matches.found if match.term in subject}
    weights = {
        term: known.get(term, unknown) * (0.6 if is_character(term) else 1) for term in subject
    }
    # A pair that straddles two words is in no store, so its absence says nothing.
    whole = sum([weight for term, weight in weights.items() if not is_pair(term)])
    best = 0.0
    for key in keys:
        own = nearby = evidence.held(key)
        for step in (-2, -1, 1) if key & SEQ_MASK else ():
            nearby |= evidence.prose.get(key + step, 0)
        found = [term for term in known if nearby & evidence.term_bits[term]]
        if word_lists.CHORES.issuperset(found) and len(subject) > _WHOLE:
            continue  # a word such as "change" or "run" comes up in any long request
        held = sum([weights[t] * (1 if own & evidence.term_bits[t] else 0.8) for t in found])
        # Two words rarely meet by chance.
        words = sum([not is_character(term) for term in found])
        best = max(best, held * (1.4 if words > 1 else 1))
    return best / min(whole, _WHOLE * unknown) if whole else 0


def _subject(question: Question) -> set[str]:
    others = {*question.speakers, *question.period_terms, *question.grammar}
    return {term for term in question.sought if not (_is_among(term, _IDLE) or term in others)}


def _is_among(term: str, words: frozenset[str]) -> bool:
    """A pair of characters is among the words if both of its characters are."""
    return term in words or (is_pair(term) and words.issuperset(term))


def _asks_for_period(question: Question) -> bool:
    """As in "what happened last week?", but not "how are you today?", nor in two sentences."""
    if not question.dated or word_lists.RECOUNT.isdisjoint(question.terms):
        return False
    each = (set(terms(question.text[slice(*span)])) for span in sentences(question.text))
    return any(own & word_lists.RECOUNT and own.intersection(question.period_terms) for own in each)


def _looks_back(question: Question) -> bool:
    return not word_lists.LOOKING_BACK.isdisjoint(question.terms)


def _is_users_statement(shape: int) -> bool:
    return bool(shape & document.FROM_USER and not shape & document.ASKS)


def _answers(ranking: Ranking, place: Place) -> bool:
    """Whether the message before it asks about one of the turn's terms."""
    return bool(ranking.evidence.prose.get(place.key - 1, 0) & ASKED)


def _only_acknowledges(message: Message, is_answer: bool) -> bool:
    """As "Noted." and "Got it, thanks!" do, but not a user's "yes" to a question."""
    if len(message.text) >= 80 or (is_answer and message.role == "user"):
        return False
    words = _COURTESY if message.role == "user" else _ACKNOWLEDGEMENT
    said = content_terms(message.text).difference(function_terms(message.text))
    return all(_is_among(term, words) for term in said)
