"""Whether the user's word allows a model to pin, replace or forget a confirmed entry."""

import re

from citemem.entries import evidence, speech
from citemem.entries.exposure import Exposure
from citemem.entries.provenance import Verdict
from citemem.index.claims import content_words, is_negated, related, shared_words
from citemem.model.entry import Entry
from citemem.text.patterns import has

_PIN = (
    r"\bpin(?:ned)?\b|\b(?:important|crucial|critical|vital)\b|\balways (?:remember|keep)"
    r"|\b(?:never|don'?t(?: ever)?|do not) forget\b|置顶|置頂|重要|永远记住|千万别忘|一定要?记住"
)
_CHANGE = (
    r"\b(?:moved|switched|changed?|no longer|any ?more|instead|these days|nowadays|wrong|correction"
    r"|from now on|outdated|update|replace"
    r"|i(?:'m| am| \w+) now|umgezogen|nicht mehr|déménagé|ya no)\b"
    r"|\b(?:i|we|my|our|it's)\b.{0,100}\bnow\W{0,9}$|^\W{0,9}(?:actually|no),|搬|改|换|換|不再|错了|更正|现在"
)
_FORGET = r"\b(?:forget|vergiss|oublie[sz]?|olvida|dimentica|esqueça|забудь)\b|忘[记記掉了]|忘れて"
_REMOVE = (
    r"\b(?:delete|remove|erase|drop|clear|wipe|scrap|lösche?|supprime[rz]?|borra|удали)\b|[删刪]|清除"
    r"|\b(?:no longer|not true|any ?more|wrong|outdated)\b|不再"
)
_KEEP = (
    r"\b(?:never|not|don'?t|won'?t|^i(?: always| often| sometimes)?)(?: ever)?"
    r" (?:forget|delete|remove|erase)\b|(?:[别不]|(?<!帮)我)[要能]?[忘删]"
)
_ANYTHING = r"\b(?:everything|all (?:of )?(?:it|my|your|that))\b|所有|全部|一切"
_ABOUT_MEMORY = content_words(
    "memory memories fact note lesson entry thing stuff bit saved said told know can one"
    " delete remove erase drop clear wipe scrap longer true anymore wrong outdated"
    " 删除掉 清除 记忆 事 条"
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
    return any(has(_PIN, each) for each in [*own, verdict.evidence.accepted])


def may_replace(seen: Exposure, verdict: Verdict, old: Entry) -> bool:
    """A true quote is not enough: it must be about the entry, or say that something has changed."""
    if not old.confirmed:
        return True
    if not verdict.basis.confirmed:
        return False
    if verdict.evidence is None or seen.is_clean():
        return True
    said = verdict.evidence.accepted
    if old.id in said:
        return True
    changed = reports_change(verdict.evidence)
    if not related(said, _subject(old)):
        return changed and not old.pinned
    # "Order peanut sauce" shares a word with an allergy to peanuts, but says nothing of it.
    asserts = speech.is_first_person(said) or has(rf"{speech.LASTING}|\b(?:is|are)\b", said)
    return (
        changed
        or asserts
        or verdict.evidence.asked is not None
        or len(shared_words(said, _subject(old))) > 1
    )


def reports_change(found: evidence.Evidence) -> bool:
    """Whether the user says that something is no longer as it was."""
    text = found.quote.message.text
    stated = (speech.stated(text, span) for span in speech.own_sentences(text))
    own = [text[slice(*span)] for span in stated if span]
    return any(has(_CHANGE, each) for each in [*own, found.accepted])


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
        if any(_asks_to_forget(request, entry, "\n".join(spoken[-3:])) for request in requests):
            return True
    return False


def _asks_to_forget(sentence: str, entry: Entry, just_said: str) -> bool:
    if has(_KEEP, sentence) or not (has(_FORGET, sentence) or has(_REMOVE, sentence)):
        return False
    if entry.id in sentence:
        return True
    subject = _subject(entry)
    named = content_words(re.sub(f"(?i){_ANYTHING}", " ", sentence)) - _ABOUT_MEMORY
    if not named:  # "Forget that."
        return (has(_FORGET, sentence) and has(_ANYTHING, sentence)) or related(just_said, subject)
    if has(_FORGET, sentence) or is_negated(sentence):
        return related(sentence, subject)
    # "Delete the peanut recipe file" is not about an allergy to peanuts.
    return 2 * len(named & shared_words(sentence, subject)) >= len(named)


def _subject(entry: Entry) -> str:
    name = entry.id if entry.kind == "note" else ""
    tags = [tag for tag in entry.tags if tag.lower() != "pinned"]
    return "\n".join(
        [name, entry.heading, entry.wording.partition("\n")[0], *tags, *entry.keywords]
    )
