"""Turns DSH's session events, live or from a log of any version, into messages."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import Any

Json = dict[str, Any]
_MESSAGE_EVENTS = ("user/message", "steering/message", "assistant/message", "tool/result")


def messages(events: Iterable[Json]) -> Iterator[tuple[int, Json]]:
    """Each message that the events hold, as `Memory.log` takes it, with its event's number.

    A tool result gets its name from the `tool/call` event before it.
    """
    calls: dict[str, Json] = {}
    for event in events:
        kind, data = event["type"], event.get("data", {})
        if kind == "tool/call":
            calls[data["callId"]] = data
        # A replacement is a shortened or cleared copy of an earlier message.
        elif kind in _MESSAGE_EVENTS and not isinstance(event.get("surfaceOp"), dict):
            body = data.get("message", data)
            held = _held_by(kind, body, calls)
            for number, message in enumerate(held):
                id = f"{body['id']}/{number}" if len(held) > 1 and "id" in body else body.get("id")
                if message["content"] or message.get("tool_calls"):
                    yield event["seq"], {**message, "id": id, "at": event["time"]}


def _held_by(kind: str, body: Json, calls: dict[str, Json]) -> list[Json]:
    if kind == "assistant/message":
        return [_reply(body["content"])]
    if kind == "tool/result":
        return _result(body, calls)
    text = _text(body["content"])
    if body["source"]["kind"] == "user-question-reply":
        return _answers(asked=text, answered=text)
    # DSH and its plugins speak in the user's role too, under other kinds of source.
    return [{"role": "user", "content": text}] if body["source"]["kind"] == "user" else []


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


def _result(body: Json, calls: dict[str, Json]) -> list[Json]:
    # Early versions wrap the result in a block of its own.
    result = next((block for block in body["content"] if block["type"] == "tool-result"), body)
    call = calls.get(result.get("toolCallId") or result.get("callId", ""), {})
    text = _text(result["content"])
    asked_user = call.get("name") == "ask_user_question" and not result.get("isError")
    answers = _answers(asked=call.get("arguments", ""), answered=text) if asked_user else []
    return answers or [{"role": "tool", "name": call.get("name"), "content": text}]


def _answers(asked: str, answered: str) -> list[Json]:
    """Each question that was answered as the assistant's words, and its answer as the user's."""
    from citemem.transfer import questions_and_answers

    try:
        questions = {each["id"]: each["question"] for each in json.loads(asked)["questions"]}
        pairs = [
            (questions[each["id"]], [*each["selected"], each.get("custom")])
            for each in json.loads(answered)["answers"]
        ]
    except (ValueError, LookupError, TypeError):  # such as a question that timed out
        return []
    return list(questions_and_answers(pairs))


def _text(blocks: list[Json]) -> str:
    return "\n".join(
        block["text"] if block["type"] == "text" else f"[{block['type']}]"
        for block in blocks
        if block["type"] in ("text", "image", "file")
    )
