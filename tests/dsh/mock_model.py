"""A model on loopback that speaks the protocol of DSH's DeepSeek provider."""

import json
import threading
import uuid
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Request:
    """What the model was sent."""

    def __init__(self, body):
        self.body = body
        self.tools = {tool["name"]: tool for tool in body.get("tools", ())}
        self.messages = body["messages"]
        self._first_system = text_of(body.get("system", ""))

    @property
    def system(self):
        """The system prompt in force. Some models are sent a changed one within the history."""
        updates = [each["content"] for each in self.messages if each["role"] == "system"]
        return text_of(updates[-1]) if updates else self._first_system

    @property
    def text(self):
        """The system prompt and the whole history."""
        history = (text_of(each["content"]) for each in self.messages)
        return "\n".join([self._first_system, *history])

    @property
    def new_blocks(self):
        """DSH packs the prompt, context, recall and tool results into shared user messages."""
        blocks = []
        for message in self.messages:
            if message["role"] == "assistant":
                blocks = []
            elif message["role"] == "user":
                blocks += message["content"]
        return blocks

    @property
    def new_text(self):
        return text_of([block for block in self.new_blocks if block["type"] == "text"])

    @property
    def results(self):
        return [block for block in self.new_blocks if block["type"] == "tool_result"]

    @property
    def result(self):
        return text_of(self.results)


class Capped(str):
    """A reply that the provider stopped at its output cap."""


def text_of(content):
    if isinstance(content, str):
        return content
    return "\n".join(text_of(block.get("text", block.get("content", ""))) for block in content)


class MockModel:
    """Answers an agent's steps from `script`, then with "ok".

    A reply is text, a tool `call`, a list of calls, an HTTP status, or a function of the request.
    Requests outside the agent's loop, such as titles and distillation, go to `aside`.
    """

    def __init__(self):
        self.reset()
        model = self

        class Handler(BaseHTTPRequestHandler):
            disable_nagle_algorithm = True

            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                reply = model._answer(Request(body))
                failed = isinstance(reply, int)
                payload = b"{}" if failed else _stream(reply)
                try:
                    self.send_response(reply if failed else 200)
                    self.send_header("Content-Type", "text/event-stream")
                    self.send_header("Content-Length", str(len(payload)))
                    self.end_headers()
                    self.wfile.write(payload)
                except ConnectionError:
                    pass

            def log_message(self, *args):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def reset(self):
        self.script = deque()
        self.steps = []
        self.asides = []
        self.aside = "[]"

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, request):
        if request.tools:
            self.steps.append(request)
            reply = self.script.popleft() if self.script else "ok"
        else:
            self.asides.append(request)
            reply = self.aside
        return reply(request) if callable(reply) else reply


def _stream(reply):
    events = [("message_start", {"message": {"usage": {"input_tokens": 9, "output_tokens": 0}}})]
    parts = reply if isinstance(reply, list) else [reply]
    for index, part in enumerate(parts):
        if isinstance(part, str):
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": part}
        else:
            block = {"type": "tool_use", "id": uuid.uuid4().hex, "name": part.name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(part.arguments)}
        events += [
            ("content_block_start", {"index": index, "content_block": block}),
            ("content_block_delta", {"index": index, "delta": delta}),
            ("content_block_stop", {"index": index}),
        ]
    stop = "end_turn" if isinstance(parts[-1], str) else "tool_use"
    stop = "max_tokens" if isinstance(reply, Capped) else stop
    events += [
        ("message_delta", {"delta": {"stop_reason": stop}, "usage": {"output_tokens": 9}}),
        ("message_stop", {}),
    ]
    return "".join(
        f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n" for kind, data in events
    ).encode()
