"""Claude.ai's export. One reply can hold text, tool calls and their results."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from citemem import clock
from citemem.model.json_object import Json
from citemem.transfer.chat import Chat, Located
from citemem.transfer.report import Report
from citemem.transfer.sources import message_trees
from citemem.transfer.sources.session_files import questions_and_answers, stamped

_NO_PARENT = "00000000-0000-4000-8000-000000000000"
_SPOKEN = ("text", "voice_note")
_THINKING = r"(?s)<antThinking>.*?(?:</antThinking>\s*|\Z)"
"""Older replies hold their reasoning in their text."""
_FORM_TOOL = "ask_user_input"
_UNANSWERED = "[No preference]"


def recognises(value: object) -> bool:
    return isinstance(value, dict) and isinstance(value.get("chat_messages"), list)


def chats(values: Sequence[Located], report: Report) -> Iterator[Chat]:
    for where, conversation in values:
        with report.reading(where, "a Claude.ai conversation"):
            yield _chat(where, conversation, report)


def _chat(where: str, conversation: Json, report: Report) -> Chat:
    id, shown = conversation.get("uuid"), _shown(conversation)
    chat = Chat(f"claude-ai:{id}" if id else None, started=conversation.get("created_at"))
    report.left_out[message_trees.REPLACED] += len(conversation["chat_messages"]) - len(shown)
    follows_form = False
    for number, message in enumerate(shown, 1):
        # `text` repeats the blocks with the reasoning mixed in, so it is only a fallback.
        blocks = message.get("content") or [{"type": "text", "text": message.get("text") or ""}]
        if message["sender"] == "assistant":
            parts = _from_model(blocks)
        else:
            parts = _from_user(message, blocks, follows_form=follows_form)
        follows_form = any(str(block.get("name")).startswith(_FORM_TOOL) for block in blocks)
        chat.has_unlogged_text |= any(map(_is_injected, blocks))
        for part in stamped(parts, message.get("uuid"), message.get("created_at")):
            chat.messages.append((f"{where}, message {number}", part))
    return chat


def _shown(conversation: Json) -> list[Json]:
    """The latest branch. A message that names no known parent, as in older exports, follows the
    one before it in time: the list itself is in no order."""
    messages: list[Json] = conversation["chat_messages"]
    if all(message.get("created_at") for message in messages):
        messages = sorted(messages, key=lambda message: clock.parse(message["created_at"]))
    by_id = {message.get("uuid") or str(n): message for n, message in enumerate(messages)}
    parents: dict[str, str | None] = {}
    for id, message in by_id.items():
        parent = message.get("parent_message_uuid")
        is_known = parent in by_id or parent == _NO_PARENT
        parents[id] = parent if is_known else next(reversed(parents), None)
    leaf = conversation.get("current_leaf_message_uuid")
    if leaf not in parents:
        answered = set(parents.values())
        leaf = next((id for id in reversed(parents) if id not in answered), None)
    return [by_id[id] for id in message_trees.branch(parents, leaf)]


def _from_model(blocks: list[Json]) -> list[Json]:
    parts: list[Json] = []
    for is_result, run in groupby(blocks, key=lambda block: block["type"] == "tool_result"):
        if is_result:
            parts += map(_result, run)
        else:
            parts.append({"role": "assistant", "content": list(filter(None, map(_written, run)))})
    return parts


def _written(block: Json) -> str | Json | None:
    if block["type"] in _SPOKEN:
        return re.sub(_THINKING, "", block["text"]).strip()
    return block if block["type"] == "tool_use" else None


def _result(block: Json) -> Json:
    """Newer results have no name, only the id of their call."""
    call = {"name": block.get("name") or None, "tool_call_id": block.get("tool_use_id")}
    return {"role": "tool", "content": block["content"], **call}


def _from_user(message: Json, blocks: list[Json], *, follows_form: bool) -> list[Json]:
    text = "\n".join(block["text"] for block in blocks if block["type"] in _SPOKEN)
    has_files = any(block["type"] in ("image", "document") for block in blocks)
    if has_files or message.get("attachments") or message.get("files"):
        return [{"role": message["sender"], "content": [text, {"type": "file"}]}]
    if follows_form and text.startswith("Q: "):  # the app repeats each of the model's questions
        pairs = (each.partition("\nA: ") for each in text.removeprefix("Q: ").split("\n\nQ: "))
        answered = ((asked, [answer]) for asked, _, answer in pairs if answer != _UNANSWERED)
        return list(questions_and_answers(answered))
    return [{"role": message["sender"], "content": text}]


def _is_injected(block: Json) -> bool:
    """Whether the app put text of its own beside the user's, other than the date."""
    return block.get("injection_source") not in (None, "date_note")
