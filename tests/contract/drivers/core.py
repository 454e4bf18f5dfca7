"""The smallest agent loop that can be written on `Host`."""

from collections import defaultdict

from citemem import Host, Memory
from citemem.testing import Driver, Outside, Request, Script

ONLY_TOOLS = {
    **dict.fromkeys(
        ["profile", "live", "capture", "recall", "distill"],
        "Tools alone neither log a conversation nor add to the prompt.",
    ),
    "refuses": "With tools alone, the run starts, and each call of a tool is refused.",
}


class Core(Driver):
    title = "Your own loop"

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self._start()

    def say(self, text, *script, session, user=None, project=None, remember=True):
        talk = self._host.conversation(session, user=user, project=project, remember=remember)
        history, model = self._histories[user, project, session], Script(script)
        earlier = "\n".join(history)
        turn, result = [], ""
        talk.log([{"role": "user", "content": text}])
        while True:
            prompt = talk.prompt(text)
            said = "\n\n".join(filter(None, [text, prompt.recall]))
            whole = "\n".join([prompt.system, earlier, said, *turn])
            tools = {tool.name: tool.parameters for tool in self._host.tools()}
            reply = model.answer(Request(prompt.system, said, whole, result, tools))
            if isinstance(reply, str):
                talk.log([{"role": "assistant", "content": reply}])
                history += [text, *turn, reply]
                return model.requests
            if isinstance(reply, Outside):
                result = reply.output
                talk.log([{"role": "tool", "name": "fetch", "content": result}])
            else:
                result = talk.call(reply.name, reply.arguments).text
            turn.append(result)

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
        self._histories = defaultdict(list)


DRIVERS = [Core]
