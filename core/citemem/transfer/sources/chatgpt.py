"""ChatGPT's export. A conversation is a tree, of which the user last saw one branch."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from citemem.model.json_object import Json
from citemem.transfer.chat import Chat, Located
from citemem.transfer.report import Report

_NOT_SHOWN = ("thoughts", "reasoning_recap", "user_editable_context", "model_editable_context")
# Private-use characters mark what the app draws as a source, a link or a named thing.
_WIDGET = re.compile("\ue200([^\ue200\ue201]*)\ue201|[\ue203-\ue206]")


def recognises(value: object) -> bool:
    return (
        isinstance(value, dict)
        and isinstance(value.get("mapping"), dict)
        and ("current_node" in value or "create_time" in value)
    )


def chats(values: Sequence[Located], report: Report) -> Iterator[Chat]:
    for where, conversation in values:
        try:
            yield _chat(where, conversation, report)
        except (LookupError, TypeError, AttributeError) as error:
            report.problem(where, f"not a ChatGPT conversation that can be read ({error!r:.80})")


def _chat(where: str, conversation: Json, report: Report) -> Chat:
    nodes = conversation["mapping"]
    id = conversation.get("conversation_id") or conversation.get("id")
    chat = Chat(id and f"chatgpt:{id}", started=conversation.get("create_time"))
    branch = _branch(nodes, conversation.get("current_node"))
    if replaced := sum(1 for key in nodes if key not in branch and nodes[key].get("message")):
        report.left_out["messages that were edited or regenerated"] += replaced
    for key in reversed(branch):
        if not (message := nodes[key].get("message")):
            continue
        if converted := _message(message):
            chat.messages.append((f"{where}, message {key}", {**converted, "id": key}))
        else:
            report.left_out["hidden context and reasoning"] += 1
    return chat


def _branch(nodes: Json, key: str | None) -> dict[str, None]:
    """From the current node up to the root. Without one, from the newest message."""
    if key not in nodes:
        times = {
            k: (node.get("message") or {}).get("create_time") or 0 for k, node in nodes.items()
        }
        key = max(reversed(times), key=times.__getitem__, default=None)
    branch: dict[str, None] = {}
    while key is not None and key in nodes and key not in branch:
        branch[key] = None
        key = nodes[key].get("parent")
    return branch


def _message(message: Json) -> Json | None:
    author, content = message["author"], message.get("content") or {}
    metadata, role = message.get("metadata") or {}, author["role"]
    hidden = ("is_visually_hidden_from_conversation", "is_user_system_message")
    if content.get("content_type") in _NOT_SHOWN or any(map(metadata.get, hidden)):
        return None
    parts = content.get("parts") or [content.get("text") or content.get("result")]
    text = "\n".join(filter(None, map(_part, parts)))
    converted = {"role": role, "name": author.get("name"), "at": message.get("create_time") or None}
    if role != "assistant":
        return {**converted, "content": text}
    if (tool := message.get("recipient") or "all") != "all" and text:
        return {**converted, "content": "", "tool_calls": [{"name": tool, "args": text}]}
    return {**converted, "content": _WIDGET.sub(_label, text)}


def _part(part: str | Json | None) -> str:
    if part is None or isinstance(part, str):
        return part or ""
    if isinstance(part.get("text"), str):  # what was said aloud
        return str(part["text"])
    kind = str(part.get("content_type"))
    return "" if "audio" in kind else "[image]" if "image" in kind else "[file]"


def _label(widget: re.Match[str]) -> str:
    kind, *fields = (widget[1] or "").split("\ue202")
    if kind == "entity" and fields:
        with suppress(ValueError, LookupError, TypeError):
            return str(json.loads(fields[0])[1])
    return fields[0] if fields and kind in ("entity", "url", "link_title") else ""
