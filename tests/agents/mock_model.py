"""A scripted model that speaks Anthropic's Messages API and OpenAI's Responses API."""

import json
import re
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from citemem.testing import Request

PREFIX = "mcp__citemem__"
_LAST_SESSION = re.compile(r"\s*<memory-last-session>.*?</memory-last-session>", re.DOTALL)


def serve(port, answer, distill):
    """`answer` gets each step's `Request`, and `distill` the text that is posted to /distill."""

    class Handler(BaseHTTPRequestHandler):
        disable_nagle_algorithm = True

        def do_POST(self):
            data, status = self.rfile.read(int(self.headers["Content-Length"])), 200
            if self.path == "/distill":
                try:
                    reply = distill(data.decode()).encode()
                except Exception:
                    reply, status = b"", 500
            else:
                body = json.loads(data)
                read, write = (_responses, _items) if "input" in body else (_messages, _blocks)
                # Only a step of the agent offers tools. Titles and summaries do not.
                reply = write(answer(read(body)) if body.get("tools") else "A summary.")
            self.send_response(status)
            self.send_header("Content-Type", "text/event-stream")
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

        def log_message(self, *arguments):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False)
    server.socket.close()
    server.socket = port
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    return server


def _text(content):
    if isinstance(content, str):
        return content
    return "\n".join(_text(each.get("text") or each.get("content") or "") for each in content)


def _request(parts, tools):
    """`parts` are the history's pieces, each a kind and a text."""
    last = max(n for n, (kind, _) in enumerate(parts) if kind == "user")
    opening = [text for kind, text in parts if kind == "opening"][-1:]
    return Request(
        system=_LAST_SESSION.sub("", "".join(opening)),
        said="\n".join(text for kind, text in parts[last:] if kind in ("user", "context")),
        text="\n".join(text for _, text in parts),
        result="".join([text for kind, text in parts[last:] if kind == "result"][-1:]),
        tools={name.removeprefix(PREFIX): schema for name, schema in tools.items()},
    )


def _messages(body):
    parts = []
    for message in body["messages"]:
        content = message["content"]
        for block in [{"text": content}] if isinstance(content, str) else content:
            text = _text([block])
            if block.get("type") == "tool_result":
                parts.append(("result", text))
            elif message["role"] == "system" or text.startswith("<system-reminder>"):
                # Claude Code runs each hook's context together with its own notices.
                for piece in re.split(
                    r"(?=^\S+ hook additional context: |^# Environment)", text, flags=re.M
                ):
                    kind = "opening" if piece.startswith("SessionStart") else "context"
                    parts.append((kind, piece.strip()))
            else:
                parts.append((message["role"], text))
    return _request(parts, {tool["name"]: tool.get("input_schema") for tool in body["tools"]})


def _responses(body):
    parts = []
    for item in body["input"]:
        if item["type"] == "function_call_output":
            parts.append(("result", re.sub(r"^Wall time.*\n", "", _text(item["output"]))))
        elif item["type"] == "message":
            kind, text = item["role"], _text(item["content"])
            if kind == "developer":
                kind = "opening" if "long-term memory" in text else "context"
            parts.append((kind, text))
    groups = [tool for tool in body["tools"] if tool.get("name") == PREFIX.rstrip("_")]
    return _request(parts, {t["name"]: t["parameters"] for each in groups for t in each["tools"]})


def _blocks(reply):
    id = uuid.uuid4().hex
    if isinstance(reply, str):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}
    else:
        name = PREFIX + reply.name if reply.name.startswith("memory") else reply.name
        block = {"type": "tool_use", "id": f"toolu_{id}", "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
    usage = {"input_tokens": 9, "output_tokens": 9}
    message = {"id": f"msg_{id}", "role": "assistant", "content": [], "usage": usage}
    stop = {"stop_reason": "end_turn" if isinstance(reply, str) else "tool_use"}
    return _stream(
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    )


def _items(reply):
    id = uuid.uuid4().hex
    if isinstance(reply, str):
        content = [{"type": "output_text", "text": reply}]
        item = {"type": "message", "id": f"msg_{id}", "role": "assistant", "content": content}
    else:
        item = {"type": "function_call", "call_id": f"call_{id}", "name": reply.name}
        item["arguments"] = json.dumps(reply.arguments)
        if reply.name.startswith("memory"):
            item["namespace"] = PREFIX.rstrip("_")
        elif reply.name == "spawn_agent":
            item["namespace"] = "multi_agent_v1"
    return _stream(
        {"type": "response.created", "response": {"id": id}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": id}},
    )


def _stream(*events):
    return "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events).encode()
