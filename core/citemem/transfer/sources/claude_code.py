"""Claude Code's session files. Most records of the type `user` were not typed by the user."""

import re
from collections.abc import Iterable, Sequence

from citemem.model.json_object import Json
from citemem.transfer.chat import Chat, Located
from citemem.transfer.report import Report

_FLAGS = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "isApiErrorMessage")
_INSERTED = re.compile(r"<(system-reminder|ide_[a-z_]+|[a-z-]+-hook)>(?:.*?</\1>|.*)", re.DOTALL)
# Each release adds wrappers, so all in their style are taken for the program's, not a list of them.
_PROGRAMS = re.compile(
    r"<(?:bash|command|local|task|teammate|agent|cross|system|user|mcp)[-_][a-z_-]+[ >]|<tick>"
    r"|\[Request interrupted|\[SYSTEM NOTIFICATION|Caveat: The messages below|\w+ hook feedback:"
    r"|This session is being continued from|Base directory for this skill:|Another Claude session"
)
_COMMAND = re.compile(r"<command-name>([^<]*)</command-name>.{0,500}?<command-args>(.*)", re.DOTALL)


def recognises(value: object) -> bool:
    if not isinstance(value, dict) or "type" not in value:
        return False
    return "leafUuid" in value or {"sessionId", "uuid"} <= value.keys()


def chats(values: Sequence[Located], report: Report) -> Iterable[Chat]:
    found: dict[str, Chat] = {}
    tools: dict[str, str] = {}
    for where, record in values:
        try:
            if record.get("isSidechain"):
                report.left_out["records of subagents"] += 1
            elif converted := _messages(record, tools):
                name = f"claude-code:{record['sessionId']}"
                if name not in found:
                    found[name] = Chat(name, str(record.get("cwd") or ""))
                stamped = {"id": record.get("uuid"), "at": record.get("timestamp")}
                found[name].messages += [(where, each | stamped) for each in converted]
            else:
                report.left_out["summaries, notices and bookkeeping"] += 1
        except (LookupError, TypeError, AttributeError) as error:
            report.problem(where, f"not a Claude Code record that can be read ({error!r:.80})")
    return found.values()


def _messages(record: Json, tools: dict[str, str]) -> list[Json]:
    kind = record["type"]
    if kind == "attachment" and (queued := record["attachment"])["type"] == "queued_command":
        # What the user types while the model is working.
        is_prompt = queued.get("commandMode", "prompt") == "prompt"
        return _typed(queued, _blocks(queued["prompt"])) if is_prompt else []
    if kind not in ("user", "assistant") or any(map(record.get, _FLAGS)):
        return []
    message = record["message"]
    blocks = _blocks(message["content"])
    if kind == "assistant":
        tools |= {block["id"]: block["name"] for block in blocks if block["type"] == "tool_use"}
        by_model = message.get("model") != "<synthetic>"
        return [{"role": "assistant", "content": blocks}] if by_model else []
    return [
        {"role": "tool", "name": tools.get(block.get("tool_use_id", "")), "content": [block]}
        for block in blocks
        if block["type"] == "tool_result"
    ] or _typed(record, blocks)


def _blocks(content: str | list[Json]) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _typed(record: Json, blocks: list[Json]) -> list[Json]:
    origin = record.get("origin") or record.get("turnOrigin") or "human"
    human = (origin if isinstance(origin, str) else origin.get("kind")) == "human"
    if not human or record.get("isMeta") or "toolUseResult" in record:
        return []
    parts = (_own_words(block["text"]) if block["type"] == "text" else block for block in blocks)
    content = list(filter(None, parts))
    return [{"role": "user", "content": content}] if content else []


def _own_words(text: str) -> str:
    text = _INSERTED.sub("", text).strip()
    if text.startswith("<command-") and (command := _COMMAND.search(text[:100_000])):
        arguments = command[2].partition("</command-args>")[0].strip()
        return arguments and f"{command[1].strip()} {arguments}"
    return "" if _PROGRAMS.match(text) else text
