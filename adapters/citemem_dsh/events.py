"""Turns DSH's session events, live or from a log of any version, into messages."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import Any

Json = dict[str, Any]


def messages(events: Iterable[Json], *, subagent: bool) -> Iterator[tuple[int, Json]]:
    """Each event's number and the message it holds, in the form that `Memory.log` takes.

    A tool result gets its name from the `tool/call` event before it.
    """
    tools: dict[str, str] = {}
    for event in events:
        kind, data = event["type"], event.get("data", {})
        # Compaction logs a shortened copy of an earlier message as a replacement.
        if isinstance(event.get("surfaceOp"), dict):
            continue
        if kind == "tool/call":
            tools[data["callId"]] = data["name"]
            continue
        body = data.get("message", data)
        if kind in ("user/message", "steering/message"):
            # DSH and its plugins speak in the user's role too, under other kinds of source.
            if body["source"]["kind"] != "user":
                continue
            # A subagent's prompt was written by the model that started it.
            message = {
                "role": "assistant" if subagent else "user",
                "content": _text(body["content"]),
            }
        elif kind == "assistant/message":
            message = _reply(body["content"])
        elif kind == "tool/result":
            message = _result(body, tools)
        else:
            continue
        if message["content"] or message.get("tool_calls"):
            yield event["seq"], {**message, "id": body.get("id"), "at": event["time"]}


def _reply(blocks: list[Json]) -> Json:
    calls = [
        {"name": block["name"], "args": _arguments(block["arguments"])}
        for block in blocks
        if block["type"] == "tool-call"
    ]
    return {"role": "assistant", "content": _text(blocks), "tool_calls": calls}


def _arguments(written: str) -> Any:
    try:
        return json.loads(written)
    except ValueError:
        return written


def _result(body: Json, tools: dict[str, str]) -> Json:
    # Early versions wrap the result in a block of its own.
    result = next((block for block in body["content"] if block["type"] == "tool-result"), body)
    call = result.get("toolCallId") or result.get("callId", "")
    return {"role": "tool", "name": tools.get(call), "content": _text(result["content"])}


def _text(blocks: list[Json]) -> str:
    return "\n".join(
        block["text"] if block["type"] == "text" else f"[{block['type']}]"
        for block in blocks
        if block["type"] in ("text", "image", "file")
    )
