"""Loopback stand-ins for the providers' APIs, which refuse what the real ones refuse.

Each request is flattened to `Sent`, a list of segments in the order that a prefix cache sees them.
"""

import json
import threading
from collections import deque
from dataclasses import dataclass
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from citemem.testing import Call
from tests.providers import streams


class Refused(Exception):
    pass


def require(condition, reason):
    if not condition:
        raise Refused(reason)


@dataclass
class Sent:
    tools: dict
    """Each tool's schema, by name."""
    system: str
    messages: list
    """A role and a text for each block, with reasoning as the role "reasoning"."""

    @property
    def segments(self):
        return [("tools", json.dumps(self.tools)), ("system", self.system), *self.messages]

    @property
    def text(self):
        return "\n".join(text for _, text in self.segments[1:])

    def count(self, role):
        return sum(each == role for each, _ in self.messages)


class Provider(ThreadingHTTPServer):
    """Answers from `script`: text, a `Call`, or a function that returns one. Then always "ok"."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.sent, self.needs_reasoning = deque(), [], {}
        self.streamed, self.kept = 0, {}
        """How many replies were streamed; and by id, the items of each response or conversation."""
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def answer(self, sent):
        self.sent.append(sent)
        reply = self.script.popleft() if self.script else "ok"
        return reply() if callable(reply) else reply, len(self.sent)

    def anthropic(self, body):
        """Thinking is on, and each thinking block is bound to all that came before it."""
        tools = _tools((t["name"], t.get("input_schema")) for t in body.get("tools", []))
        sent, messages = Sent(tools, _text(body.get("system")), []), body["messages"]
        called = []
        for message in messages:
            require(message["role"] in ("user", "assistant"), "Unexpected role")
            require(set(message) == {"role", "content"}, "Extra inputs are not permitted")
            require(message["content"], "Messages must have non-empty content")
            blocks = _blocks(message["content"])
            answered = [block.get("tool_use_id") for block in blocks[: len(called)]]
            require(answered == called, "tool_use ids were found without tool_result blocks")
            called = [block["id"] for block in blocks if block["type"] == "tool_use"]
            for block in blocks:
                if block["type"] == "thinking":
                    require(
                        block["signature"] == _signature(sent),
                        "The thinking block is bound to a different conversation",
                    )
                sent.messages.append(_anthropic_segment(message["role"], block))
        opening = [role for role, _ in sent.messages][_turn_start(messages) :]
        require(
            "call" not in opening or opening[0] == "reasoning",
            "The tool loop must start with a thinking block",
        )

        reply, number = self.answer(sent)
        content = [
            {"type": "thinking", "thinking": f"Thought {number}.", "signature": _signature(sent)}
        ]
        if isinstance(reply, Call):
            content.append(
                {
                    "type": "tool_use",
                    "id": f"toolu_{number}",
                    "name": reply.name,
                    "input": reply.arguments,
                }
            )
        else:
            content.append({"type": "text", "text": reply})
        return {
            "id": f"msg_{number}",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": content,
            "stop_reason": "tool_use" if isinstance(reply, Call) else "end_turn",
            "usage": {"input_tokens": 1, "output_tokens": 1},
        }

    def chat(self, body):
        """Like many servers with OpenAI's API, it takes one system message, at the start."""
        functions = [tool["function"] for tool in body.get("tools") or []]
        sent, called = Sent(_openai_tools(functions), "", []), []
        for position, message in enumerate(body["messages"]):
            role, text = message["role"], _text(message.get("content"))
            if role in ("system", "developer"):
                require(position == 0, "System message must be at the beginning")
                sent.system = text
                continue
            if role == "tool":
                require(message["tool_call_id"] in called, "A tool message must answer a call")
                called.remove(message["tool_call_id"])
            else:
                require(not called, "Each of tool_calls must be followed by a tool message")
            sent.messages += [(role, text)] if text else []
            for call in message.get("tool_calls") or []:
                called.append(call["id"])
                sent.messages.append(("call", call["function"]["arguments"]))

        reply, number = self.answer(sent)
        message = {"role": "assistant", "content": reply}
        if isinstance(reply, Call):
            function = {"name": reply.name, "arguments": json.dumps(reply.arguments)}
            call = {"id": f"call_{number}", "type": "function", "function": function}
            message |= {"content": None, "tool_calls": [call]}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        return {
            "id": f"chat_{number}",
            "object": "chat.completion",
            "created": 1,
            "model": body["model"],
            "choices": [choice],
        }

    def responses(self, body):
        """An item that is sent with its id must follow the reasoning that it was made with."""
        sent = Sent(_openai_tools(body.get("tools") or []), body.get("instructions") or "", [])
        items = body["input"]
        items = [{"role": "user", "content": items}] if isinstance(items, str) else items
        previous, conversation = body.get("previous_response_id"), body.get("conversation")
        require(previous is None or previous in self.kept, "Previous response not found")
        items = [*self.kept.get(previous or conversation, []), *items]
        for before, item in zip([{}, *items], items, strict=False):
            reasoning = self.needs_reasoning.get(item.get("id"))
            require(
                reasoning in (None, before.get("id")),
                "Item provided without its required reasoning item",
            )
            kind, role = item.get("type", "message"), item.get("role")
            if kind == "reasoning":
                sent.messages.append(("reasoning", item["id"]))
            elif kind == "function_call":
                sent.messages.append(("call", item["arguments"]))
            elif kind == "function_call_output":
                require(
                    any(i.get("call_id") == item["call_id"] and i is not item for i in items),
                    "No tool call found",
                )
                sent.messages.append(("tool", _text(item["output"], "input_text")))
            elif role in ("system", "developer"):
                require(not sent.system and not sent.messages, "One system message is enough")
                sent.system = _text(item["content"], "input_text")
            else:
                text_type = "input_text" if role == "user" else "output_text"
                sent.messages.append((role, _text(item["content"], text_type)))

        reply, number = self.answer(sent)
        if isinstance(reply, Call):
            item = {"type": "function_call", "id": f"fc_{number}", "call_id": f"call_{number}"}
            item |= {"name": reply.name, "arguments": json.dumps(reply.arguments)}
        else:
            content = [{"type": "output_text", "text": reply, "annotations": []}]
            item = {
                "type": "message",
                "id": f"msg_{number}",
                "role": "assistant",
                "content": content,
            }
        self.needs_reasoning[item["id"]] = f"rs_{number}"
        reasoning = {
            "type": "reasoning",
            "id": f"rs_{number}",
            "summary": [],
            "encrypted_content": "x",
        }
        self.kept[conversation or f"resp_{number}"] = [*items, reasoning, item]
        details = {
            "input_tokens_details": {"cached_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 1},
        }
        return {
            "id": f"resp_{number}",
            "object": "response",
            "created_at": 1,
            "model": body["model"],
            "status": "completed",
            "output": [reasoning, {**item, "status": "completed"}],
            "usage": {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2, **details},
        }

    def gemini(self, body):
        """A call must fit its declaration, as it does under Gemini's constrained decoding."""
        declared = [each for tool in body.get("tools", []) for each in tool["functionDeclarations"]]
        tools = _tools((each["name"], each.get("parameters")) for each in declared)
        for schema in _schemas(list(tools.values())):
            require(set(schema) <= _GEMINI_KEYS, f"Unknown name in {sorted(schema)}")
            require(schema["type"] != "ARRAY" or "items" in schema, "items: missing field")
        system = "".join(
            part["text"] for part in body.get("systemInstruction", {}).get("parts", [])
        )
        sent = Sent(tools, system, [])
        for content in body["contents"]:
            require(content["role"] in ("user", "model"), "Please use a valid role: user, model")
            for part in content["parts"]:
                if "functionCall" in part:
                    sent.messages.append(
                        ("call", json.dumps(part["functionCall"]["args"], sort_keys=True))
                    )
                elif "functionResponse" in part:
                    sent.messages.append(
                        ("tool", "".join(map(str, part["functionResponse"]["response"].values())))
                    )
                else:
                    require(part["text"], "A text part must not be empty")
                    sent.messages.append(
                        ("user" if content["role"] == "user" else "assistant", part["text"])
                    )

        reply, _ = self.answer(sent)
        part = {"text": reply}
        if isinstance(reply, Call):
            properties = (tools[reply.name] or {}).get("properties", {})
            require(set(reply.arguments) <= set(properties), "MALFORMED_FUNCTION_CALL")
            part = {"functionCall": {"name": reply.name, "args": reply.arguments}}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        return {
            "candidates": [candidate],
            "usageMetadata": {"promptTokenCount": 1, "totalTokenCount": 1},
        }


_ROUTES = {
    "/messages": "anthropic",
    "/completions": "chat",
    "/responses": "responses",
    ":generateContent": "gemini",
}
_GEMINI_KEYS = {
    "type",
    "description",
    "properties",
    "required",
    "items",
    "enum",
    "title",
    "nullable",
    "propertyOrdering",
    "property_ordering",
}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        [api] = [api for end, api in _ROUTES.items() if self.path.split("?")[0].endswith(end)]
        try:
            response = getattr(self.server, api)(body)
        except Refused as refusal:
            error = {"type": "invalid_request_error", "code": 400, "message": str(refusal)}
            return self._send(400, json.dumps({"type": "error", "error": error}))
        if not body.get("stream"):
            return self._send(200, json.dumps(response))
        self.server.streamed += 1
        return self._send(200, streams.encoded(api, response), "text/event-stream")

    def _send(self, status, body, content_type="application/json"):
        data = body.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


def _tools(named):
    named = list(named)
    require(len(dict(named)) == len(named), "Tool names must be unique")
    return dict(named)


def _openai_tools(functions):
    for schema in _schemas([each["parameters"] for each in functions if each.get("strict")]):
        if schema["type"] == "object":
            require(
                schema.get("additionalProperties") is False, "additionalProperties must be false"
            )
            require(
                set(schema.get("required", [])) == set(schema["properties"]),
                "required must list every property",
            )
    return _tools((each["name"], each["parameters"]) for each in functions)


def _schemas(outer):
    for schema in filter(None, outer):
        yield schema
        yield from _schemas([*schema.get("properties", {}).values(), schema.get("items")])


def _blocks(content, text_type="text"):
    return [{"type": text_type, "text": content}] if isinstance(content, str) else content or []


def _text(content, text_type="text"):
    blocks = _blocks(content, text_type)
    require(all(block["type"] == text_type for block in blocks), f"Expected {text_type} blocks")
    return "".join(block["text"] for block in blocks)


def _anthropic_segment(role, block):
    match block["type"]:
        case "thinking":
            return "reasoning", block["thinking"]
        case "tool_use":
            return "call", json.dumps(block["input"])
        case "tool_result":
            return "tool", _text(block["content"])
    require(block["text"].strip(), "Text content blocks must be non-empty")
    return role, block["text"]


def _turn_start(messages):
    """The segment after the last user message that is not part of a tool loop."""
    start = count = 0
    for message in messages:
        blocks = _blocks(message["content"])
        count += len(blocks)
        if message["role"] == "user" and blocks[0]["type"] != "tool_result":
            start = count
    return start


def _signature(sent):
    return sha256(json.dumps(sent.segments).encode()).hexdigest()
