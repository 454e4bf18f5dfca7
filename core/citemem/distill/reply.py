"""Reading the model's reply, which may be fenced, chatty or slightly broken."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from citemem import limits
from citemem.distill import request
from citemem.text.measure import well_formed

_THINKING = re.compile(r"\A\s*<think(?:ing)?>.*?</think(?:ing)?>", re.DOTALL)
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


def proposals(reply: object) -> list[Proposal]:
    """Empty only if the model said that there is nothing to remember."""
    if not isinstance(reply, str):
        raise BadReply(f"the model must return text, not {type(reply).__name__}")
    if len(reply) > limits.REPLY_CHARS:
        raise BadReply(f"the reply is longer than {limits.REPLY_CHARS:,} characters")
    items = _items(_json(_THINKING.sub("", reply)))
    if len(items) > _MAX_PROPOSALS:
        raise BadReply(f"the reply has more than {_MAX_PROPOSALS} entries")
    found = [_proposal(item) for item in items]
    # Neither says anything of the messages, so neither may pass for "nothing to remember".
    if found and all(each.quote == request.BLANK for each in found):
        raise BadReply("the reply repeats the request")
    if found and not any(each.quote or each.summary or each.ids for each in found):
        raise BadReply("the reply's entries have no quote and no summary")
    return found


def _json(reply: str) -> Any:
    if not (start := _START.search(reply)):
        raise BadReply("the reply holds no JSON" if reply.strip() else "the reply is empty")
    text = reply[start.start() :]
    # A repair would close a reply that was cut off, and the rest of the window would be lost.
    bare = _STRING.sub("", text)
    unclosed = bare.count("{") - bare.count("}")
    if bare.count("[") > bare.count("]") or unclosed > bare.rstrip("`\n ").endswith("]"):
        raise BadReply("the reply was cut off")
    text = text[: max(text.rfind("}"), text.rfind("]")) + 1]
    import json_repair

    try:
        return json_repair.loads(text)
    except (ValueError, RecursionError):
        raise BadReply("the reply is not valid JSON") from None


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

    quotes = texts("quote")
    return Proposal(
        action=text("action").strip().lower() or "add",
        ids=texts("id", "ids"),
        type="lesson" if text("kind") == "lesson" else text("type").strip().lower(),
        name=text("name"),
        summary=text("summary", "description", "title"),
        body=text("body"),
        keywords=texts("keywords"),
        outcome=text("outcome").strip().lower(),
        quote=quotes[0] if quotes else "",
    )


def _text(value: object) -> str:
    return well_formed(str(value)) if type(value) in (str, int) else ""
