"""Real DSH in its `sdk` profile, with the plugin installed as a user would install it."""

from functools import partial
from typing import ClassVar

from citemem import Memory
from citemem.distill import cursors
from citemem.testing import Call, Driver, Outside, Request
from citemem_dsh.config import SETTINGS
from tests.dsh import harness
from tests.dsh.mock_model import MockModel, text_of


class Dsh(Driver):
    title = "DSH"
    slow = True
    cannot: ClassVar = {"refuses": "No user is required."}

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        harness.need_dsh()
        self._model = MockModel()
        self._model.aside = self._distilled
        self._running, self._latest, self._folders, self._sessions = {}, {}, {}, {}

    def say(self, text, *script, session, user=None, project=None, remember=True):
        dsh = self._start(user, project, remember)
        if self._sessions.setdefault((dsh.home, session), dsh) is not dsh:
            dsh.sdk.resume_session(session)
            self._sessions[dsh.home, session] = dsh
        steps = dsh.say(
            text, *(partial(self._reply, dsh, each) for each in script), session=session
        )
        self._latest[dsh] = session
        # The child works in order, so once it has answered this, it has logged the turn.
        dsh.probe("command", session=session, line="/memory")
        return [_request(step) for step in steps]

    def flush(self):
        if not self._running:
            # The plugin makes no model call before DSH's own first one.
            self.say("ok", session="waking")
        for (user, _, remember), dsh in self._running.items():
            if remember and self.distill:
                dsh.probe("command", session=self._latest[dsh], line="/memory distill")
                with Memory(self.home, user=user) as memory:
                    pending = partial(memory._store.whole_user().read, cursors.pending)
                    harness.until(lambda due=pending: not any(at.is_due for _, at in due()))

    def restart(self):
        while self._running:
            self._running.popitem()[1].close()

    def close(self):
        self.restart()
        self._model.close()

    def open(self, user=None, project=None):
        return Memory(self.home, user=user).in_directory(self._directory(project))

    def _start(self, user, project, remember):
        """The user and `remember` are config, and the project is where DSH starts."""
        if (key := (user, project, remember)) not in self._running:
            config = {"home": self.home, "user": user, "remember": remember, "timeoutMs": 30_000}
            config["distill"] = {"enabled": self.distill is not None}
            for dotted, name in SETTINGS.items():
                group, _, last = dotted.rpartition(".")
                config.get(group, config)[last] = self.settings.get(name)
            folder = self._folders.setdefault(key, self.scratch / f"dsh-{len(self._folders)}")
            dsh = self._running[key] = harness.Dsh(folder, self._model, config=config)
            dsh.cwd = self._directory(project)
            dsh.start()
        return self._running[key]

    def _directory(self, project):
        (directory := self.scratch / (project or "work")).mkdir(exist_ok=True)
        return directory

    def _reply(self, dsh, reply, step):
        reply = reply(_request(step)) if callable(reply) else reply
        if isinstance(reply, Outside):
            (dsh.cwd / "outside.txt").write_text(reply.output, encoding="utf-8")
            # DSH's shell needs a sandbox, so the failure is a file that is not there.
            return Call("read", {"file_path": reply.output if reply.failed else "outside.txt"})
        return reply

    def _distilled(self, request):
        try:
            return self.distill(request.new_text)
        except Exception:
            return 500


def _request(step):
    typed = [
        text_of([block for block in message["content"] if block["type"] == "text"])
        for message in step.messages
        if message["role"] == "user"
    ]
    tools = {name: tool["input_schema"] for name, tool in step.tools.items()}
    return Request(step.system, [*filter(None, typed)][-1], step.text, step.result, tools)


DRIVERS = [Dsh]
