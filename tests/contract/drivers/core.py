"""The smallest agent loop that can be written on `Host`, with OpenAI's shape of messages."""

import json
from collections import defaultdict
from itertools import cycle
from typing import ClassVar

from citemem import Host, Memory
from citemem.testing import Driver, Outside, Request, Script

ONLY_TOOLS = {
    **dict.fromkeys(
        ["profile", "live", "grows", "rebuilds", "capture", "recall", "distill"],
        "They do not log, distil or add to the prompt.",
    ),
    "refuses": "With no user, each call is refused.",
}


class Core(Driver):
    title = "Your own loop"
    cannot: ClassVar = {"withholds": "Only the process that ran a read-only turn knows it again."}

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self._histories = defaultdict(list)
        self._start()

    def say(self, text, *script, session, user=None, project=None, remember=True):
        talk = self._host.conversation(session, user=user, project=project, remember=remember)
        history, model = self._histories[user, project, session], Script(script)
        history.append({"role": "user", "content": text})
        while not isinstance(reply := model.answer(_request(talk, history)), str):
            if isinstance(reply, Outside):
                name, arguments, result = "fetch", {}, reply.output
            else:
                name, arguments = reply.name, reply.arguments
                result = talk.call(name, arguments).text
            id, function = (
                f"call_{len(history)}",
                {"name": name, "arguments": json.dumps(arguments)},
            )
            history += [
                {"role": "assistant", "tool_calls": [{"id": id, "function": function}]},
                {"role": "tool", "tool_call_id": id, "content": result},
            ]
        history.append({"role": "assistant", "content": reply})
        talk.sync(history)
        return model.requests

    def hand_over(self, session, *, of, to):
        self._histories[to, None, session] = self._histories[of, None, session]

    def resend(self, said):
        history = as_messages(said)
        talk = self._host.conversation().named_after(history)
        talk.prepare(history)
        talk.sync([*history, {"role": "assistant", "content": "ok"}])

    def flush(self):
        self._host.flush()

    def restart(self):
        self.close()
        self._start()

    def close(self):
        self._host.close()
        self._host.memory.close()

    def _start(self):
        memory = Memory(self.home, single_user=self.single_user, **self.settings)
        self._host = Host(memory, distill_with=self.distill)


def as_messages(said):
    roles = cycle(["user", "assistant"])
    return [{"role": next(roles), "content": text} for text in said]


def _request(talk, history):
    sent = talk.prepare(history)
    latest = {message["role"]: message.get("content") for message in sent}
    whole = "\n".join(message.get("content", "") for message in sent)
    tools = {tool.name: tool.parameters for tool in talk.tools()}
    return Request(latest["system"], latest["user"], whole, latest.get("tool", ""), tools)


DRIVERS = [Core]
