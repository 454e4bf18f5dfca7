"""Carrying out a plan on a list of OpenAI Chat, OpenAI Responses or Anthropic messages."""

from collections.abc import Iterable
from typing import Any

from citemem.hosting.plan import Edit, Plan
from citemem.text.data_tags import without_tagged
from citemem.transcripts.normalize import listed
from citemem.transcripts.providers import fields_of, is_added, is_reasoning, without_added

_REASONING_FIELDS = ("thinking_blocks", "reasoning_details")
"""Where gateways with OpenAI's shape keep another provider's signed reasoning."""


def plain(messages: Iterable[object], guidance: str) -> list[Any]:
    """A new list that opens with a system message, and holds nothing that `prepared` added.

    So a caller may keep the list that it was given back, and hand that over the next time.
    """
    given: list[Any] = listed(messages)
    if not given or fields_of(given[0]).get("role") not in ("system", "developer"):
        given.insert(0, {"role": "system", "content": ""})
    system = _with_content(given[0], _without_system(fields_of(given[0]).get("content"), guidance))
    return [system, *(_with_content(m, _without_added(_content(m))) for m in given[1:])]


def prepared(messages: list[Any], plan: Plan) -> list[Any]:
    """`messages` are from `plain`."""
    messages = list(map(_without_metadata, messages))
    request = [_with_content(messages[0], plan.system_prompt(_content(messages[0])))]
    lost_reasoning = False
    for position, message in enumerate(messages[1:], 1):
        edit = plan.edits.get(position)
        if edit is None:
            request.append(message)
        elif not edit.drop_reasoning:
            request += _edited(message, edit)
        elif is_reasoning(message):
            lost_reasoning = True
        else:
            # The Responses API looks up an item by its id, and then insists on its reasoning.
            dropped = (*_REASONING_FIELDS, "id") if lost_reasoning else _REASONING_FIELDS
            kept = {key: value for key, value in _as_dict(message).items() if key not in dropped}
            request += _edited(kept, edit)
    return request


def _without_metadata(message: Any) -> Any:
    """It is the application's, for filters. Providers refuse the key."""
    if isinstance(message, dict) and "metadata" in message:
        return {key: value for key, value in message.items() if key != "metadata"}
    return message


def _edited(message: Any, edit: Edit) -> list[Any]:
    content = _content(message)
    if edit.text and not isinstance(content, str | list):  # such as a screenshot
        return [message, {"role": "user", "content": edit.text}]
    return [_with_content(message, edit.apply(content))]


def _without_system(content: Any, guidance: str) -> Any:
    if isinstance(content, list):
        return [b for b in content if _without_system(fields_of(b).get("text"), guidance) != ""]
    if not isinstance(content, str):
        return content
    rest = without_tagged(content)
    return rest.removesuffix(guidance).removesuffix("\n\n") if guidance in rest else rest


def _without_added(content: Any) -> Any:
    if isinstance(content, str):
        return without_added(content)
    if not isinstance(content, list) or not content or not isinstance(content[-1], dict):
        return content
    *rest, last = content
    key = "text" if "text" in last else "content"
    if rest and isinstance(last.get("text"), str) and is_added(last["text"]):
        return rest
    inner = _without_added(last.get(key))
    return content if inner is last.get(key) else [*rest, {**last, key: inner}]


def _content(message: object) -> Any:
    fields = fields_of(message)
    return fields.get("output", fields.get("content"))


def _with_content(message: Any, content: Any) -> Any:
    if content is _content(message):
        return message
    return {**_as_dict(message), "output" if "output" in fields_of(message) else "content": content}


def _as_dict(message: Any) -> dict[str, Any]:
    """A client's own object is dumped as the client would send it."""
    dump = getattr(message, "model_dump", None)
    return dict(dump(exclude_unset=True, by_alias=True) if dump else message)
