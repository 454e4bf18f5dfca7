"""ChatGPT's export."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from citemem.model.json_object import Json
from citemem.transfer.chat import Chat, Located
from citemem.transfer.report import Report
from citemem.transfer.sources import message_trees

_NOT_SHOWN = ("thoughts", "reasoning_recap", "user_editable_context", "model_editable_context")
_FROM_OTHER_APP = "app_pairing_content"
_SOURCES = ("citations", "content_references", "search_result_groups")
_HIDDEN = ("is_visually_hidden_from_conversation", "is_user_system_message")
# Private-use characters mark what the app draws as a source, a link or a named thing.
# Older replies name a source as 【7†source】.
_WIDGET = re.compile("\ue200([^\ue200\ue201]*)\ue201|[\ue203-\ue206]|【[\\d:]+†[^【】]*】")


def recognises(value: object) -> bool:
    return (
        isinstance(value, dict)
        and isinstance(value.get("mapping"), dict)
        and ("current_node" in value or "create_time" in value)
    )


def chats(values: Sequence[Located], report: Report) -> Iterator[Chat]:
    for where, conversation in values:
        with report.reading(where, "a ChatGPT conversation"):
            if conversation.get("is_do_not_remember"):
                report.left_out["conversations that ChatGPT was told not to remember"] += 1
            elif conversation:  # an export can hold empty objects
                yield _chat(where, conversation, report)


def _chat(where: str, conversation: Json, report: Report) -> Chat:
    nodes = conversation["mapping"]
    messages = {key: node["message"] for key, node in nodes.items() if node.get("message")}
    leaf = conversation.get("current_node")
    if leaf not in nodes:
        leaf = max(
            reversed(messages), key=lambda k: messages[k].get("create_time") or 0, default=""
        )
    branch = message_trees.branch({key: node.get("parent") for key, node in nodes.items()}, leaf)
    shown = [key for key in branch if key in messages]
    report.left_out[message_trees.REPLACED] += len(messages) - len(shown)
    id = conversation.get("conversation_id") or conversation.get("id")
    chat = Chat(f"chatgpt:{id}" if id else None, started=conversation.get("create_time"))
    for message in messages.values():  # "Branch in new chat" notes its origin on a message
        if origin := (message.get("metadata") or {}).get("branching_from_conversation_id"):
            chat.note_origin(f"chatgpt:{origin}")
    for key in shown:
        chat.has_unlogged_text |= _shows_outside_text(messages[key])
        if _is_hidden(messages[key]):
            report.left_out["hidden context and reasoning"] += 1
        else:
            chat.messages.append(
                (f"{where}, message {key}", {**_message(messages[key]), "id": key})
            )
    return chat


def _shows_outside_text(message: Json) -> bool:
    """An export leaves out the pages that a search read, and newer ones every tool's message.
    A reply's sources may be the only trace of them."""
    if message["author"]["role"] == "tool":
        return not _is_reasoning(message)
    content, metadata = message.get("content") or {}, message.get("metadata") or {}
    has_markers = any(_WIDGET.search(p) for p in content.get("parts") or () if isinstance(p, str))
    is_from_app = content.get("content_type") == _FROM_OTHER_APP
    return has_markers or is_from_app or any(map(metadata.get, _SOURCES))


def _is_reasoning(message: Json) -> bool:
    """o1's is a tool's message, which the app folds under "Thought for 9 seconds"."""
    author, metadata = message["author"], message.get("metadata") or {}
    is_folded = author.get("name") == "a8km123" or "finished_text" in metadata
    return author["role"] == "tool" and is_folded


def _is_hidden(message: Json) -> bool:
    author, metadata = message["author"], message.get("metadata") or {}
    if (message.get("content") or {}).get("content_type") in _NOT_SHOWN or _is_reasoning(message):
        return True
    is_to_itself = message.get("channel") == "analysis" and message.get("recipient") == "all"
    return (is_to_itself and author["role"] == "assistant") or any(map(metadata.get, _HIDDEN))


def _message(message: Json) -> Json:
    author, content = message["author"], message.get("content") or {}
    parts = content.get("parts") or [content.get("text") or content.get("result")]
    common = {"role": author["role"], "name": author.get("name")}
    common["at"] = message.get("create_time") or None
    blocks = [block for block in map(_block, parts) if block]
    if author["role"] != "assistant":
        # A picture is both a part and an attachment. Other uploads are only attachments.
        uploads = (message.get("metadata") or {}).get("attachments") or ()
        has_files = len(uploads) > sum(not isinstance(block, str) for block in blocks)
        return {**common, "content": [*blocks, {"type": "file"}] if has_files else blocks}
    if (tool := message.get("recipient") or "all") != "all" and blocks:
        arguments = "\n".join(block for block in blocks if isinstance(block, str))
        return {**common, "content": "", "tool_calls": [{"name": tool, "args": arguments}]}
    plain = [_WIDGET.sub(_label, block) if isinstance(block, str) else block for block in blocks]
    return {**common, "content": plain}


def _block(part: str | Json | None) -> str | Json | None:
    if part is None or isinstance(part, str):
        return part
    if isinstance(part.get("text"), str):  # what was said aloud
        return str(part["text"])
    kind = str(part.get("content_type"))
    return None if "audio" in kind else {"type": "image" if "image" in kind else "file"}


def _label(widget: re.Match[str]) -> str:
    kind, *fields = (widget[1] or "").split("\ue202")
    if kind == "entity" and fields:
        with suppress(ValueError, LookupError, TypeError):
            return str(json.loads(fields[0])[1])
    return fields[0] if fields and kind in ("entity", "url", "link_title") else ""
