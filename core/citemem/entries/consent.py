"""Whether the user's word allows a model to pin, replace or forget a confirmed entry."""

import re

from citemem.entries import evidence
from citemem.entries.exposure import Exposure
from citemem.entries.language import speech
from citemem.entries.language.subjects import names_its_kind
from citemem.entries.provenance import Verdict
from citemem.entries.revisions import first_wording
from citemem.hiding.vocabulary import RELATIVE
from citemem.index.claims import content_words, related, shared_words
from citemem.model.entry import Entry
from citemem.text.patterns import has

_PIN = (
    r"(?<!n't )(?<!not )\b(?:pin|pinned|important|crucial|critical|vital|always remember)\b"
    r"|\b(?:never|don'?t(?: ever)?|do not) forget\b|置顶|置頂|重要|永远记住|千万别忘|一定要?记住"
)
_CHANGE = (
    r"\b(?:(?:moved|switched|changed)(?! (?:the|an?|this|that) )|no longer|any ?more|instead"
    r"|these days|nowadays|wrong|outdated|correction"
    r"|from now on|(?:update|change|replace) (?:my|that|the lesson)"
    r"|(?:got|have|started) a new|umgezogen"
    r"|nicht mehr|déménagé|ya no|(?:i|we)(?:'m|'re| \w+)? now)\b"
    r"|\b(?:i|we|my|our|it's)\b.{0,100}\bnow\W{0,9}$"
    r"|^\W{0,9}(?:actually|no),|搬|[改换換][成为用了]|不再|错了|更正|我现在|以后"
)
_DENIES = r"\b(?:wrong|correction|outdated)\b|^no,|错了|不对|更正"
_FORGET = (
    r"\b(?:forget|scratch|(?:don'?t|do not) (?:want you to )?(?:remember|save|keep|store)"
    r"|rather you (?:did ?n[o'’]t|not) (?:remember|save|keep|store)"
    r"|take(?=.{0,60} (?:out of|from) (?:your )?memory)"
    r"|stop remembering|no longer|not true|any ?more|vergiss|oublie[sz]?|olvida|dimentica"
    r"|esqueça|забудь)\b|忘[记記掉了]|[别要]记|不再|忘れて"
)
_REMOVE = (
    r"\b(?:delete|remove|erase|drop|clear|wipe|scrap|scrub|purge|discard|get rid of|wrong"
    r"|outdated|lösche?|supprime[rz]?|borra|удали)\b|[删刪][除掉]?|清除"
)
"""Unlike "forget", these are said of files and dishes too."""
_KEEP = (
    r"\b(?:never|not|don'?t|won'?t|did you|(?:^i|you) (?:always|often|sometimes)|^i)(?: ever)?"
    r" (?:forget|delete|remove|erase)\b|(?:[别不]|(?<!帮)我)[要能]?[忘删]"
)
_EVERYTHING = r"\b(?:everything|all (?:of )?(?:it|my|your|that))\b|所有|全部|一切"
_MEMORY_ITSELF = (
    "memory memories fact note lesson entry thing stuff bit save said told know can one actually"
    " please really very 记忆 事 条 很 非常"
)
_ASKED_WITHIN = 2
"""A request to forget holds for so many of the user's messages, in case the model asks "which?"."""


def may_pin(seen: Exposure, verdict: Verdict) -> bool:
    if not verdict.basis.confirmed:
        return False
    if seen.approved or seen.is_clean():
        return True
    if verdict.evidence is None:
        return False
    text = verdict.evidence.quote.message.text
    own = [text[slice(*span)] for span in speech.own_sentences(text)]
    said = verdict.evidence.accepted
    # In another sentence, "important" may be said of a page, and "pin" of a tab.
    asking = [each for each in own if has(_PIN, each)]
    return has(_PIN, said) or any(not _named(each, _PIN) or related(each, said) for each in asking)


def may_replace(seen: Exposure, verdict: Verdict, old: Entry) -> bool:
    """A true quote is not enough: it must be about the entry, or report a change of its kind."""
    if not old.confirmed:
        return True
    if not verdict.basis.confirmed:
        return False
    if verdict.evidence is None or seen.is_clean():
        return True
    said = verdict.evidence.accepted
    if old.id in said:
        return True
    if _is_about_someone_else(said, old) or _is_dictated(seen, verdict.basis.wording, said):
        return False
    changed = reports_change(verdict.evidence)
    if not related(said, _subject(old)):
        # A page may have chosen the entry, so the user's own words must point to it.
        is_news = speech.is_first_person(said) and names_its_kind(said, _subject(old))
        return changed and not old.pinned and (is_news or _denies(seen, verdict.evidence, old))
    # "Order peanut sauce" shares a word with an allergy to peanuts, but says nothing of it.
    asserts = speech.is_first_person(said) or has(rf"{speech.LASTING}|\b(?:is|are)\b", said)
    return (
        changed
        or asserts
        or verdict.evidence.asked is not None
        or len(shared_words(said, _subject(old))) > 1
    )


def _denies(seen: Exposure, found: evidence.Evidence, entry: Entry) -> bool:
    """Whether the user calls wrong what the assistant has just said, and that was the entry."""
    reply = evidence.previous_reply(found.quote.message, seen.messages)
    if reply is None or not has(_DENIES, found.quote.message.text):
        return False
    repeated = shared_words(entry.heading, reply.text)
    return bool(repeated) and 2 * len(repeated) >= len(content_words(entry.heading))


def reports_change(found: evidence.Evidence) -> bool:
    """Whether the user says that something is no longer as it was."""
    text = found.quote.message.text
    stated = (speech.stated(text, span) for span in speech.own_sentences(text))
    own = [text[slice(*span)] for span in stated if span]
    return any(map(tells_of_change, [*own, found.accepted]))


def tells_of_change(sentence: str) -> bool:
    return has(_CHANGE, sentence)


def may_forget(seen: Exposure, entry: Entry) -> bool:
    if not entry.confirmed or seen.approved or seen.is_clean():
        return True
    for message in seen.user_messages[:_ASKED_WITHIN]:
        text = message.whole.text  # forgetting one thing hides a request that may name two
        requests = [text[slice(*span)] for span in speech.own_sentences(text)]
        replies = evidence.in_message(message, _subject(entry), seen.messages)
        requests += [each.asked.text for each in replies if each.asked and each.stance == "agrees"]
        position = next(n for n, each in enumerate(seen.messages) if each is message)
        spoken = [each.text for each in seen.messages[: position + 1] if each.role != "tool"]
        clauses = [clause for request in requests for clause in re.split(r"[,;] |[，；]", request)]
        if any(_asks_to_forget(each, entry, "\n".join(spoken[-3:])) for each in clauses):
            return True
    return False


def _asks_to_forget(clause: str, entry: Entry, just_said: str) -> bool:
    forgets = has(_FORGET, clause)
    if has(_KEEP, clause) or not (forgets or has(_REMOVE, clause)):
        return False
    if entry.id in clause:
        return True
    subject = _subject(entry)
    rest = re.sub(f"(?i){_FORGET}|{_REMOVE}|{_EVERYTHING}", " ", clause.replace("’", "'"))
    named = _named(rest, _FORGET)
    if not named:  # "Forget that."
        means_all = has(_EVERYTHING, clause) and (forgets or has("memor|记忆", clause))
        return means_all or related(just_said, subject)
    is_its_kind = not entry.pinned and names_its_kind(rest, subject)
    if forgets:
        return related(rest, subject) or is_its_kind
    # "Delete the peanut recipe" is not about an allergy, nor "Remove my address from the letter".
    names_only_that = is_its_kind and len(named) == 1 and has(r"\bmy\b|我的", rest)
    return names_only_that or 2 * len(named & shared_words(rest, subject)) > len(named)


def _is_dictated(seen: Exposure, text: str, said: str) -> bool:
    """Whether one sentence of a tool's output has most of a text, and more of it than the user."""
    outputs = [message for message in reversed(seen.messages) if message.role == "tool"]
    if (source := evidence.closest(text, outputs)) is None:
        return False
    theirs = shared_words(text, source.text)
    return 2 * len(theirs) >= len(content_words(text)) and not theirs <= shared_words(text, said)


def _is_about_someone_else(said: str, entry: Entry) -> bool:
    """ "My sister lives in Oslo" says nothing of where the user lives."""
    subject = re.match(r"(?i)\W*(?:(?:and|but|btw|also)\W+)?(?:my ((?:\w+ ){1,2})|我的?(..))", said)
    others = content_words(subject[1] or subject[2]) & content_words(RELATIVE) if subject else None
    speaks_of_self = has(r"\b(?:i|we|me)\b|我们|和我", said)
    return (
        bool(others)
        and not speaks_of_self
        and content_words(_subject(entry)).isdisjoint(others or ())
    )


def _named(request: str, verbs: str) -> set[str]:
    """What a request is about, apart from memory itself. "Pin that" names nothing."""
    return content_words(re.sub(f"(?i){verbs}", " ", request)) - content_words(_MEMORY_ITSELF)


def _subject(entry: Entry) -> str:
    name = entry.id if entry.kind == "note" else ""
    tags = [tag for tag in entry.tags if tag.lower() != "pinned"]
    return "\n".join([name, entry.heading, first_wording(entry), *tags, *entry.keywords])
