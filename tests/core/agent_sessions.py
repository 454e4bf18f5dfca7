"""Invented records, in the shapes that Claude Code, Codex and Gemini CLI write."""

from itertools import count

REFUSED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was "
    "a file edit, the new_string was NOT written to the file). To tell you how to proceed, the "
    "user said:\n"
)
_numbers = count()


def _now():
    number = next(_numbers)
    return f"2026-02-01T08:{number // 60_000 % 60:02}:{number // 1000 % 60:02}.{number % 1000:03}Z"


class Claude:
    def __init__(self, directory="", session="s-1"):
        self._common = {"sessionId": session, "cwd": str(directory)}

    def record(self, type, **rest):
        return {
            "type": type,
            **self._common,
            "uuid": f"u{next(_numbers)}",
            "timestamp": _now(),
            **rest,
        }

    def user(self, content, **rest):
        return self.record("user", message={"role": "user", "content": content}, **rest)

    def reply(self, content):
        return self.record("assistant", message={"role": "assistant", "content": content})

    def tool(self, name, output, *beside, failed=False, arguments=None, **rest):
        """A call and its result."""
        id = f"toolu_{next(_numbers)}"
        use = {"type": "tool_use", "id": id, "name": name, "input": arguments or {}}
        result = {"type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed}
        texts = [{"type": "text", "text": text} for text in beside]
        return [self.reply([use]), self.user([result, *texts], **rest)]

    def queue(self, operation, content=None, **rest):
        text = {} if content is None else {"content": content}
        session = {"sessionId": self._common["sessionId"], "timestamp": _now()}
        return {"type": "queue-operation", "operation": operation, **session, **text, **rest}

    def queued_command(self, prompt, **rest):
        attachment = {"type": "queued_command", "prompt": prompt, "commandMode": "prompt", **rest}
        return self.record("attachment", attachment=attachment)


class Codex:
    def __init__(self, directory="", session="t-1", *, paginated=True):
        self._header, self._paginated = {"id": session, "cwd": str(directory)}, paginated

    def record(self, type, payload, **rest):
        return {"timestamp": _now(), "type": type, "payload": payload, **rest}

    def header(self, **rest):
        return self.record("session_meta", {**self._header, "source": "cli", **rest})

    def item(self, role, text, **rest):
        part = {"type": "output_text" if role == "assistant" else "input_text", "text": text}
        return self.record(
            "response_item", {"type": "message", "role": role, "content": [part]}, **rest
        )

    def user(self, text):
        item = {"type": "UserMessage", "content": [{"type": "text", "text": text}]}
        event = {"type": "item_completed", "item": item}
        older = {"type": "user_message", "message": text, "images": []}
        return [
            self.item("user", text),
            self.record("event_msg", event if self._paginated else older),
        ]

    def reply(self, text):
        event = self.record("event_msg", {"type": "agent_message", "message": text})
        return [event, self.item("assistant", text)]

    def tool(self, name, output, arguments="{}", **rest):
        id = {"call_id": f"call_{next(_numbers)}"}
        call = {"type": "function_call", "name": name, "arguments": arguments, **id, **rest}
        result = {"type": "function_call_output", "output": output, **id}
        return [self.record("response_item", call), self.record("response_item", result)]


def gemini(*messages):
    header = {"sessionId": "g-1", "projectHash": "5e1f", "startTime": "2026-01-05T09:00:00Z"}
    stamped = [{"id": f"m{n}", "timestamp": _now(), **each} for n, each in enumerate(messages)]
    return {**header, "messages": stamped}
