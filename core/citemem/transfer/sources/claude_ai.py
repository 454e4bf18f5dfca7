"""Claude.ai's export. One reply can hold text, tool calls and their results."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from citemem.model.json_object import Json
from citemem.transfer.chat import Chat, Located
from citemem.transfer.report import Report
from citemem.transfer.sources import message_trees
from citemem.transfer.sources.session_files import stamped

_KEPT_BLOCKS = ("text", "voice_note", "tool_use", "tool_result")


def recognises(value: object) -> bool:
    return isinstance(value, dict) and isinstance(value.get("chat_messages"), list)


def chats(values: Sequence[Located], report: Report) -> Iterator[Chat]:
    for where, conversation in values:
        with report.reading(where, "a Claude.ai conversation"):
            id = conversation.get("uuid")
            chat = Chat(f"claude-ai:{id}" if id else None, started=conversation.get("created_at"))
            shown = _shown(conversation)
            report.left_out[message_trees.REPLACED] += len(conversation["chat_messages"]) - len(
                shown
            )
            for number, message in enumerate(shown, 1):
                parts = stamped(_parts(message), message.get("uuid"), message.get("created_at"))
                chat.messages += [(f"{where}, message {number}", part) for part in parts]
            yield chat


def _shown(conversation: Json) -> list[Json]:
    """The current branch. Older exports name no parents, and are taken whole."""
    messages: list[Json] = conversation["chat_messages"]
    parents = {message.get("uuid", ""): message.get("parent_message_uuid") for message in messages}
    if not any(parent in parents for parent in parents.values()):
        return messages
    leaf = conversation.get("current_leaf_message_uuid")
    by_id = {message.get("uuid", ""): message for message in messages}
    branch = message_trees.branch(parents, leaf if leaf in parents else messages[-1]["uuid"])
    return [by_id[id] for id in branch]


def _parts(message: Json) -> list[Json]:
    # `text` repeats the blocks with the reasoning mixed in, so it is only a fallback.
    blocks = message.get("content") or [{"type": "text", "text": message.get("text") or ""}]
    blocks = [block for block in blocks if block["type"] in _KEPT_BLOCKS]
    if message["sender"] != "assistant":
        texts = [block["text"] for block in blocks if "text" in block]
        has_files = message.get("attachments") or message.get("files")
        content = [*texts, {"type": "file"}] if has_files else texts
        return [{"role": message["sender"], "content": content}]
    parts: list[Json] = []
    for is_result, run in groupby(blocks, key=lambda block: block["type"] == "tool_result"):
        if is_result:
            parts += [{"role": "tool", "name": b.get("name"), "content": b["content"]} for b in run]
        else:
            parts.append({"role": "assistant", "content": list(run)})
    return parts
