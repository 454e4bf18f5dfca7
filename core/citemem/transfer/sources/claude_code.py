"""Claude Code's session files.

Most records of the type `user` were not typed by the user, and some of what the user typed is in
records of other types. A file or a web page can hold any words, so text alone never makes a
message the user's.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from citemem.model.json_object import Json
from citemem.transfer.chat import Chat, Located
from citemem.transfer.report import Report
from citemem.transfer.sources import session_files
from citemem.transfer.sources.claude_code_text import own_words, without_reminders
from citemem.transfer.sources.session_files import questions_and_answers, stamped

_NOT_SAID = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "isApiErrorMessage")
_PEOPLE = ("human", "sdk")
"""The origins of a prompt that a person gave: in the terminal, or through `-p` or an editor."""
_END = {"type": "end of file"}
_AFTER_DELIVERY = ("user", "assistant", _END["type"])
_PULLED_IN = ("file", "directory", "edited_text_file", "mcp_resource", "queued_command")
_HOUSEKEEPERS = ("acompact-", "aprompt_suggestion-", "aside_question-")
"""The ids of agents that Claude Code starts for its own ends begin so."""
_PLAN = "Implement the following plan:"

_REFUSAL = (
    r"(?s)(?:The user doesn't want to proceed with this tool use|Permission for this tool use was"
    r" denied)\..{0,200}?(?:[Tt]he user said|reason for the rejection):\s*(.*?)"
    r"(?:\n\nNote: The user's next message.*)?"
)


def recognises(value: object) -> bool:
    if not isinstance(value, dict) or "type" not in value:
        return False
    is_bookkeeping = value["type"] in ("queue-operation", "file-history-snapshot")
    return is_bookkeeping or "leafUuid" in value or {"sessionId", "uuid"} <= value.keys()


def chats(values: Sequence[Located], report: Report) -> list[Chat]:
    # Text that was delivered waits for the next record, which a file may end without.
    where, _ = values[-1]
    return session_files.chats(Reader(), [*values, (where, _END)], report)


@dataclass
class _Queued:
    """Text that was typed while the model worked."""

    text: str
    at: object
    delivered: bool = False
    has_own_record: bool = False


class Reader:
    title = "Claude Code"
    needs_header = False

    def __init__(self) -> None:
        self._open_calls: dict[str, str] = {}
        self._queue: list[_Queued] = []
        self._chat = Chat()
        self._warming_up: str | None = None

    @property
    def settled(self) -> bool:
        return not self._open_calls and not self._queue

    def read(self, record: Json, report: Report) -> tuple[Chat, list[Json]] | None:
        if record.get("isSidechain") and not self._is_delegated(record):
            report.left_out[session_files.SIDE_AGENTS] += 1
            return None
        earlier = self._delivered() if record["type"] in _AFTER_DELIVERY else []
        own = stamped(self._messages(record), record.get("uuid"), record.get("timestamp"))
        is_unlogged = _has_editor_context(record) if own else _is_shown_to_model(record)
        if own or is_unlogged or record["type"] == "queue-operation":
            self._note_session(record)
        self._chat.has_unlogged_text |= is_unlogged
        if not own and record is not _END:
            report.left_out[session_files.BOOKKEEPING] += 1
        return (self._chat, earlier + own) if earlier or own or is_unlogged else None

    def _is_delegated(self, record: Json) -> bool:
        """Whether it is the work of a subagent that the model started, with a file of its own."""
        agent = record.get("agentId") or ""
        if record["type"] == "user" and record["message"]["content"] == "Warmup":
            self._warming_up = agent
        return bool(agent) and agent != self._warming_up and not agent.startswith(_HOUSEKEEPERS)

    def _note_session(self, record: Json) -> None:
        main = f"claude-code:{record['sessionId']}"
        name = f"{main}/{record['agentId']}" if record.get("isSidechain") else main
        if self._chat.session != name:
            self._chat = Chat(name, parent=None if name == main else main)
        self._chat.directory = self._chat.directory or str(record.get("cwd") or "")
        # `/branch` marks each copy. After `--fork-session`, only replies say where they were made.
        for origin in (
            record.get("requestSessionId"),
            record.get("forkedFrom", {}).get("sessionId"),
        ):
            if origin:
                self._chat.note_origin(f"claude-code:{origin}")

    def _messages(self, record: Json) -> list[Json]:
        kind = record["type"]
        if kind == "queue-operation":
            self._follow_queue(record)
        elif kind == "attachment" and record["attachment"]["type"] == "queued_command":
            return self._queued_command(record["attachment"])
        elif kind in ("user", "assistant") and not any(map(record.get, _NOT_SAID)):
            blocks = _blocks(record["message"]["content"])
            return (self._from_user if kind == "user" else self._from_model)(record, blocks)
        return []

    def _from_model(self, record: Json, blocks: list[Json]) -> list[Json]:
        self._open_calls |= {b["id"]: b["name"] for b in blocks if b["type"] == "tool_use"}
        is_notice = record["message"].get("model") == "<synthetic>"
        return [] if is_notice else [{"role": "assistant", "content": blocks}]

    def _from_user(self, record: Json, blocks: list[Json]) -> list[Json]:
        if results := [block for block in blocks if block["type"] == "tool_result"]:
            # No tool can add a block beside its result. It is "Yes, and …" at a permission prompt.
            beside = _typed(record, [block for block in blocks if block["type"] == "text"])
            return [message for each in results for message in self._result(record, each)] + beside
        if "toolUseResult" in record:
            return []
        self._start_turn(text := _text(blocks))
        if record.get("planContent") or (
            text.lstrip().startswith(_PLAN) and record.get("promptSource") != "typed"
        ):
            plan = {"role": "assistant", "content": record.get("planContent") or text}
            return [plan, *_typed(record, _blocks(record.get("planFeedback") or ""))]
        return _typed(record, blocks)

    def _result(self, record: Json, block: Json) -> list[Json]:
        tool = self._open_calls.pop(block.get("tool_use_id", ""), None)
        blocks, details = _blocks(block.get("content") or ""), record.get("toolUseResult")
        if tool == "AskUserQuestion" and isinstance(details, dict) and details.get("answers"):
            return _answers(details)
        if feedback := _refusal_feedback(record, block, tool):
            refused = {"role": "tool", "name": tool, "content": "The user refused this call."}
            return [refused, {"role": "user", "content": feedback}]
        content = [without_reminders(b["text"]) if b["type"] == "text" else b for b in blocks]
        return [{"role": "tool", "name": tool, "content": content}]

    # Older releases keep mid-turn text only as an `enqueue` and then a `remove`, which may not
    # say what it removes. Newer ones add a `queued_command`, before or after the `remove`.

    def _follow_queue(self, record: Json) -> None:
        text = _text(_blocks(record.get("content") or ""))
        if record["operation"] == "enqueue":
            self._queue.append(_Queued(text, record.get("timestamp")))
        elif record["operation"] == "popAll":  # taken back into the editor
            self._queue = [each for each in self._queue if each.delivered]
        elif record["operation"] == "remove":
            waiting = (each for each in self._queue if not each.delivered)
            if removed := next((each for each in waiting if text in ("", each.text)), None):
                removed.delivered = True
                removed.has_own_record |= "reason" in record

    def _queued_command(self, attachment: Json) -> list[Json]:
        text = _text(blocks := _blocks(attachment["prompt"]))
        if same := next((q for q in self._queue if q.text == text and not q.has_own_record), None):
            same.has_own_record = True
        is_prompt = attachment.get("commandMode", "prompt") == "prompt"
        return _typed(attachment, blocks) if is_prompt else []

    def _delivered(self) -> list[Json]:
        """Takes from the queue what has reached the model."""
        unrecorded = [each for each in self._queue if each.delivered and not each.has_own_record]
        self._queue = [each for each in self._queue if not each.delivered]
        return [
            {**message, "id": each.at and f"queued-{each.at}", "at": each.at}
            for each in unrecorded
            for message in _typed({}, _blocks(each.text))
        ]

    def _start_turn(self, prompt: str) -> None:
        """A prompt comes from the head of the queue, or else finds the queue empty."""
        texts = [each.text for each in self._queue]
        self._queue = self._queue[texts.index(prompt) + 1 :] if prompt in texts else []
        self._open_calls.clear()


def _has_editor_context(record: Json) -> bool:
    return record["type"] == "user" and "<ide_selection>" in _text(
        _blocks(record["message"]["content"])
    )


def _is_shown_to_model(record: Json) -> bool:
    """Apart from the notices that every session has."""
    kind = record["type"]
    return kind == "user" or (kind == "attachment" and record["attachment"]["type"] in _PULLED_IN)


def _blocks(content: str | list[Json]) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _text(blocks: list[Json]) -> str:
    return "\n".join(block["text"] for block in blocks if block["type"] == "text")


def _answers(details: Json) -> list[Json]:
    notes = {q: each.get("notes") for q, each in (details.get("annotations") or {}).items()}
    pairs = (
        (question, [*(answer if isinstance(answer, list) else [answer]), notes.get(question)])
        for question, answer in details["answers"].items()
    )
    return list(questions_and_answers(pairs))


def _refusal_feedback(record: Json, block: Json, tool: str | None) -> str | None:
    """What the user typed after "No" at a permission prompt."""
    if not block.get("is_error") or isinstance(record.get("toolUseResult"), dict | list):
        return None
    if record.get("toolDenialKind"):
        if isinstance(feedback := record.get("userFeedback"), str):
            return feedback
    elif record.get("permissionDecision", {}).get("decision") == "accept":
        return None
    elif tool is None or tool.startswith("mcp__"):
        return None  # only a server's tool writes the whole text of its own error
    match = re.fullmatch(_REFUSAL, without_reminders(_text(_blocks(block.get("content") or ""))))
    return match[1] if match else None


def _typed(record: Json, blocks: list[Json]) -> list[Json]:
    origin = record.get("origin") or record.get("turnOrigin") or "human"
    kind = origin if isinstance(origin, str) else origin.get("kind")
    if kind not in _PEOPLE or record.get("isMeta"):
        return []
    parts = (own_words(block["text"]) if block["type"] == "text" else block for block in blocks)
    content = list(filter(None, parts))
    return [{"role": "user", "content": content}] if content else []
