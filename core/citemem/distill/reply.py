"""Reading the model's reply, which may be fenced, chatty or slightly broken."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from citemem import limits
from citemem.distill import request
from citemem.distill.reasoning import without_reasoning
from citemem.errors import CutOff
from citemem.text.measure import well_formed

_ANSWER = re.compile(r"""(^[ \t]{0,8})?(?P<json>\{\s*["'“]?entries["'”]?\s*:)""", re.I | re.M)
_START = re.compile(r"""\{\s*["'“]?\w{1,20}["'”]?\s*:|\[\s*[{\]]""")
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"?', re.DOTALL)
_MAX_PROPOSALS = 200


class BadReply(ValueError):
    """The message never quotes the reply, so it can stay in the log after an erasure."""


class Proposal(NamedTuple):
    """What the model asked for. Nothing in it has been checked."""

    action: str
    ids: list[str]
    type: str
    name: str
    summary: str
    body: str
    keywords: list[str]
    outcome: str
    quote: str
    expires: str
    redacted_quote: str = ""
    """For the log. The `quote` itself is only looked for, and never stored."""


def proposals(reply: object) -> list[Proposal]:
    """Empty only if the model said that there is nothing to remember.

    Raises `CutOff` or `BadReply`.
    """
    if not isinstance(reply, str):
        raise BadReply(f"the model must return text, not {type(reply).__name__}")
    if len(reply) > limits.REPLY_CHARS:
        raise BadReply(f"the reply is longer than {limits.REPLY_CHARS:,} characters")
    items = _items(_json(without_reasoning(reply)))
    if len(items) > _MAX_PROPOSALS:
        raise BadReply(f"the reply has more than {_MAX_PROPOSALS} entries")
    found = [_proposal(item) for item in items]
    # Neither says anything of the messages, so neither may pass for "nothing to remember".
    if found and all(map(_is_blank_form, found)):
        raise BadReply("the reply repeats the request")
    if found and not any(each.quote or each.summary or each.ids for each in found):
        raise BadReply("the reply's entries have no quote and no summary")
    return found


def _is_blank_form(proposal: Proposal) -> bool:
    """A merge has no use for a quote, so its quote may well be left as the form has it."""
    return proposal.quote == request.BLANK and not set(proposal.ids) - {request.BLANK}


def _json(reply: str) -> Any:
    import json_repair

    if not (first := _START.search(reply)):
        raise BadReply("the reply holds no JSON" if reply.strip() else "the reply is empty")
    start, end = first.start(), max(reply.rfind("}"), reply.rfind("]")) + 1
    if reply[:start].strip("` \r\n").lower() not in ("", "json"):
        # The prose before the JSON may be reasoning that has no markers, with drafts in it.
        if re.search(r"[\w,:]\s*\Z", reply[end:][-100:]):
            raise CutOff
        start = _last_answer(reply, default=start)
    # A repair would close a reply that was cut off, and the rest of the window would be lost.
    if _is_unclosed(reply[start:]):
        raise CutOff
    try:
        return json_repair.loads(reply[start:end])
    except (ValueError, RecursionError):
        raise BadReply("the reply is not valid JSON") from None


def _last_answer(reply: str, default: int) -> int:
    """Where the last object with "entries" starts. One that begins a line beats one in prose."""
    found = [(match[1] is not None, match.start("json")) for match in _ANSWER.finditer(reply)]
    return max(found)[1] if found else default


def _is_unclosed(text: str) -> bool:
    bare = _STRING.sub("", text)
    # Small models drop one of the last two closers, `]` or `}`. The other shows that they ended.
    forgiven_braces = 1 if bare.rstrip("`\n ").endswith("]") else 0
    open_list = text.startswith("[") and bare.count("[") > bare.count("]")
    return open_list or bare.count("{") > bare.count("}") + forgiven_braces


def _items(value: Any) -> list[Mapping[str, Any]]:
    if isinstance(value, Mapping):
        fields = {str(key).lower(): inner for key, inner in value.items()}
        if "entries" in fields:
            return _items(fields["entries"] or [])
        if fields.keys() & {"quote", "summary", "action"}:
            return [fields]
        if len(fields) == 1 and isinstance(only := next(iter(fields.values())), list):
            return _items(only)
    if isinstance(value, list) and all(isinstance(item, Mapping | list) for item in value):
        return [found for item in value for found in _items(item)]
    raise BadReply("the reply is not a list of entries")


def _proposal(item: Mapping[str, Any]) -> Proposal:
    def text(*keys: str) -> str:
        return next(filter(None, (_text(item.get(key)) for key in keys)), "")

    def texts(*keys: str) -> list[str]:
        values = [v if isinstance(v := item.get(key), list) else [v] for key in keys]
        return list(
            dict.fromkeys(filter(None, (_text(v).strip() for some in values for v in some)))
        )

    quotes, ids = texts("quote"), texts("id", "ids")
    action, outcome = text("action").strip().lower(), text("outcome").strip().lower()
    if action == "update" and not ids and not text("name"):  # a small model's word for news
        action = "add"
    return Proposal(
        action=action or "add",
        ids=ids,
        type="lesson" if text("kind") == "lesson" else text("type").strip().lower(),
        name=text("name"),
        summary=text("summary", "description", "title"),
        body=text("body"),
        keywords=texts("keywords"),
        outcome="" if outcome == "unknown" else outcome,  # strict mode's filler
        quote=quotes[0] if quotes else "",
        expires=text("expires").strip(),
    )


def _text(value: object) -> str:
    return well_formed(str(value)) if type(value) in (str, int) else ""
