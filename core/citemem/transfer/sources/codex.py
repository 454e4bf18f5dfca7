"""Codex's session files, which it calls rollouts.

A `response_item` is what the model was sent, where the role `user` also covers instructions and
notices. What the user typed has an `event_msg` too, so the user's words are taken from those.
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from citemem.model.ids import digest
from citemem.model.json_object import Json
from citemem.transfer.chat import Chat, Located
from citemem.transfer.report import Report
from citemem.transfer.sources import session_files
from citemem.transfer.sources.session_files import questions_and_answers, stamped

_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_EDITOR_CONTEXT = r"(?s)\A\s*# (?:Context from my IDE|Files mentioned).*\n## My request[^\n]*:\n"
_FROM_PROGRAM = r"\s*(?:</?[a-z_ ]+[ >]|# AGENTS\.md instructions|Warning: )"
_OLDEST_NOTICES = ("<user_instructions>", "<environment_context>")
_PULLED_IN = r"(?s)<([^<>\n]*[./][^<>\n]*)>\n.*?(?:\n</\1>|\Z)"
"""The first releases put a file's text in the prompt, between tags named after it."""
_UUID_7 = r"[0-9a-f]{8}-[0-9a-f]{4}-7"
_OUTPUT_HEADER = (
    r"(?:(?:Chunk ID|Wall time|Original token count|Total output lines): .*\n"
    r"|(?:Process exited with code|Exit code:) (-?\d+)\n|Process running .*\n)+Output:\n?"
)


def recognises(value: object) -> bool:
    if not isinstance(value, dict):
        return False
    if "type" not in value:  # the header of the oldest files
        header = value["session"] if "items" in value and "session" in value else value
        return isinstance(header, dict) and {"id", "timestamp", "instructions"} <= header.keys()
    return value["type"] == "session_meta" and isinstance(value.get("payload"), dict)


def chats(values: Sequence[Located], report: Report) -> list[Chat]:
    where, first = values[0]
    if recognises(first) and isinstance(items := first.get("items"), list):  # one object, not lines
        values = [(where, record) for record in (first["session"], *items)]
    has_events = any(isinstance(v, dict) and v.get("type") == "event_msg" for _, v in values)
    return session_files.chats(Reader(has_events=has_events), values, report)


class Reader:
    title = "Codex"
    needs_header = True

    def __init__(self, *, has_events: bool = True) -> None:
        """The oldest files have no events, so their prompts have to be taken from the items."""
        self._has_events = has_events
        self._open_calls: dict[str, Json] = {}
        self._chat: Chat | None = None
        self._is_on_the_side = False
        self._is_in_copy = False

    @property
    def settled(self) -> bool:
        return not self._open_calls and not self._is_in_copy

    def read(self, record: Json, report: Report) -> tuple[Chat, list[Json]] | None:
        payload, at = record.get("payload", record), record.get("timestamp")
        if self._chat is None and recognises(record):  # a fork may hold its parent's header too
            self._chat = _chat(payload)
            is_agent = isinstance(source := payload.get("source"), dict) and (
                "subagent" in source or "internal" in source
            )
            self._is_on_the_side = (
                is_agent and not self._chat.parent
            )  # as reviews and summaries are
        if self._is_on_the_side:
            report.left_out[session_files.SIDE_AGENTS] += 1
            return None
        if self._chat and self._chat.forked_from and payload.get("type") == "task_started":
            self._is_in_copy = _is_older(payload.get("turn_id"), self._chat)
        if self._is_in_copy:
            report.left_out[session_files.BOOKKEEPING] += 1
            return None
        messages = []
        if record.get("type") == "event_msg":
            messages = self._event(payload)
        elif record.get("type") == "response_item" or "payload" not in record:
            is_summary = (record.get("metadata") or {}).get("compaction_output")
            messages = [] if is_summary else self._item(payload)
        if self._chat and payload.get("role") == "user" and _has_inserted_text(payload):
            self._chat.has_unlogged_text = True
        elif not messages or self._chat is None:
            report.left_out[session_files.BOOKKEEPING] += 1
            return None
        # Few records have an id, and several can share a time.
        id = at and digest(str(at), payload.get("call_id"), repr(messages[:1]))
        return self._chat, stamped(messages, id, at)

    def _event(self, event: Json) -> list[Json]:
        if event["type"] in ("task_complete", "turn_aborted"):
            self._open_calls.clear()
        elif event["type"] == "user_message":
            images = [*(event.get("images") or ()), *(event.get("local_images") or ())]
            return _typed([{"text": event["message"]}, *({"type": "image"} for _ in images)])
        elif event["type"] == "item_completed" and event["item"]["type"] == "UserMessage":
            return _typed(event["item"]["content"])
        return []

    def _item(self, item: Json) -> list[Json]:
        kind = item.get("type") or ""
        if kind == "message" and item["role"] == "assistant":
            return [{"role": "assistant", "content": _text(item["content"])}]
        if kind == "message" and item["role"] == "user" and not self._has_events:
            return _typed(list(filter(None, map(_oldest_part, item["content"]))))
        if kind in _CALLS:
            arguments = item.get("arguments") or item.get("input") or item.get("action") or ""
            self._open_calls[item["call_id"]] = call = {"name": _name(item), "args": arguments}
            return [{"role": "assistant", "content": "", "tool_calls": [call]}]
        if kind == "web_search_call":  # the provider runs it, and the file has no result
            call = {"name": "web_search", "args": item.get("action") or ""}
            return [{"role": "assistant", "content": "", "tool_calls": [call]}]
        if kind.endswith("_call_output"):
            call, output = self._open_calls.pop(item["call_id"], {}), _text(item["output"])
            if call.get("name") == "request_user_input" and output.startswith('{"answers"'):
                return _answers(json.loads(call["args"]), json.loads(output))
            return [{"role": "tool", "name": call.get("name"), "content": _plain_output(output)}]
        return []


def _chat(header: Json) -> Chat:
    origin, delegator = header.get("forked_from_id"), _delegator(header.get("source"))
    return Chat(
        f"codex:{header['id']}",
        str(header.get("cwd") or ""),
        started=header.get("timestamp"),
        remote=str((header.get("git") or {}).get("repository_url") or ""),
        parent=f"codex:{delegator}" if delegator else None,
        forked_from=[f"codex:{origin}"] if origin else [],
        has_unlogged_text=bool(header.get("instructions")),
    )


def _is_older(turn_id: object, chat: Chat) -> bool:
    """A fork's file can start with its parent's turns, under new times. Their ids give them away,
    since UUIDs of version 7 sort by when they were made."""
    ids = str(turn_id), str(chat.session).removeprefix("codex:")
    return all(re.match(_UUID_7, each) for each in ids) and ids[0] < ids[1]


def _delegator(source: Any) -> Any:
    for key in ("subagent", "thread_spawn", "parent_thread_id"):
        source = source.get(key) if isinstance(source, dict) else None
    return source


def _oldest_part(part: Json) -> Json | None:
    if "text" not in part:
        return part
    if part["text"].lstrip().startswith(_OLDEST_NOTICES):
        return None
    return {"text": re.sub(_PULLED_IN, "[file]", part["text"])}


def _has_inserted_text(item: Json) -> bool:
    """Such as AGENTS.md, a subagent's answer, or an editor's selection."""
    texts = (part.get("text", "") for part in item["content"])
    inserted = (t for t in texts if re.match(_FROM_PROGRAM, t) or own_words(t) != t.strip())
    return any(not text.startswith("<environment_context>") for text in inserted)


def _name(call: Json) -> str:
    name, namespace = str(call.get("name") or "shell"), call.get("namespace") or ""
    return f"{namespace.rstrip('_')}__{name}" if namespace.startswith("mcp__") else name


def _text(content: Any) -> str:
    if isinstance(content, dict):
        content = content["content"]
    if isinstance(content, str):
        return content
    return "\n".join(part.get("text", "[image]") for part in content)


def _typed(parts: list[Json]) -> list[Json]:
    content = [
        own_words(part["text"]) if "text" in part else {"type": "image"}
        for part in parts
        if "text" in part or "image" in part["type"].lower()
    ]
    return [{"role": "user", "content": content}] if any(content) else []


def own_words(text: str) -> str:
    """A prompt without the open files and selections that an editor put before it."""
    return (re.sub(_EDITOR_CONTEXT, "", text) if "## My request" in text else text).strip()


def _answers(asked: Json, reply: Json) -> list[Json]:
    pairs = (
        (each["question"], reply["answers"].get(each["id"], {}).get("answers", ()))
        for each in asked["questions"]
        if not each.get("isSecret")
    )
    return list(questions_and_answers(pairs))


def _plain_output(output: str) -> str:
    """A command's output without Codex's timings, and after its exit code if it failed."""
    code = None
    if header := re.match(_OUTPUT_HEADER, output):
        code, output = header[1], output[header.end() :]
    elif output.startswith('{"output":'):
        with suppress(ValueError, LookupError, TypeError):
            result = json.loads(output)
            code, output = str(result["metadata"]["exit_code"]), str(result["output"])
    return output if code in (None, "0") else f"Exit code {code}\n{output}"
