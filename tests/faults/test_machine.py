"""Both stores against a plain model of what memory should hold."""

import shutil
from collections import defaultdict
from itertools import count
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from citemem import Memory, transfer
from citemem.stores.files.disk import safe_names
from tests.core.test_scope import repository
from tests.talk import assistant, user

PROJECTS = [None, "shop", "blog"]
projects, picks = st.sampled_from(PROJECTS), st.integers(0, 99)


class Machine(RuleBasedStateMachine):
    def __init__(self, home, users, scratch):
        super().__init__()
        self.home, self.users, self.scratch = home, users, scratch
        self.open_as(next(users))
        self.exports = []
        self.words = (f"w{n}z" for n in count())
        self.turns = defaultdict(list)  # by project, which has one session: each turn's messages
        self.entries = {}  # by id: its text, project and cited turn
        self.absent = {}  # the same, with how it went
        self.erased = []
        self.used = set()
        self.lost = set()  # deleted by hand in a store that was then left behind

    def teardown(self):
        self.memory.close()

    def open_as(self, name):
        self.name, self.memory = name, Memory(self.home, user=name)
        self.folder = (
            None if "://" in self.home else Path(self.home, "_users", safe_names.key(name))
        )

    def view(self, project):
        """The blog is found by its directory, and the shop by its name."""
        if project == "blog":
            return self.memory.in_directory(self.scratch / "blog")
        return self.memory.scoped(project=project)

    def pick(self, among, number):
        return sorted(among, key=lambda id: among[id][0])[number % len(among)]

    @rule(project=projects, resend=st.booleans())
    def say(self, project, resend):
        turn = [user(next(self.words)), assistant(next(self.words))]
        earlier = [message for each in self.turns[project] for message in each] * resend
        assert len(self.view(project).log(f"s-{project}", earlier + turn, history=resend)) == 2
        self.turns[project].append(turn)

    @rule(project=projects, lesson=st.booleans())
    def save(self, project, lesson):
        view, text = self.view(project), next(self.words)
        where = {"session": f"s-{project}", "scope": "project" if project else "user"}
        entry = view.record("Title", text, ["k"], **where) if lesson else view.save(text, **where)
        assert entry.id not in self.used
        self.used.add(entry.id)
        turn = self.turns[project][-1] if self.turns[project] else None
        self.entries[entry.id] = text, project, None if turn in self.erased else turn

    @precondition(lambda self: self.entries)
    @rule(number=picks, by_hand=st.booleans())
    def edit(self, number, by_hand):
        id, new = self.pick(self.entries, number), next(self.words)
        old, project, turn = self.entries[id]
        if by_hand and self.folder:
            path = self.file_of(old)
            path.write_text(path.read_text().replace(old, new))
        else:
            self.view(project).update(id, text=new)
        self.entries[id] = new, project, turn

    @precondition(lambda self: self.entries)
    @rule(number=picks, how=st.sampled_from(["forget", "erase", "by hand"]))
    def remove(self, number, how):
        id = self.pick(self.entries, number)
        text, project, turn = held = self.entries.pop(id)
        if how == "erase":
            self.view(project).erase(id)
            self.erased += [turn] * bool(turn)
        elif how == "by hand" and self.folder and not id.startswith("memory"):
            path = self.file_of(text)
            lines = path.read_text().splitlines(keepends=True)
            self.absent[id] = (*held, (path, next(line for line in lines if text in line)))
            path.write_text("".join(line for line in lines if text not in line))
        else:
            self.view(project).forget(id)
            self.absent[id] = (*held, None)

    @precondition(lambda self: self.absent.keys() - self.lost)
    @rule(number=picks)
    def bring_back(self, number):
        id = self.pick({id: self.absent[id] for id in self.absent.keys() - self.lost}, number)
        *held, line = self.absent.pop(id)
        if line:
            line[0].write_text(line[1] + line[0].read_text())
        else:
            self.view(held[1]).restore(id)
        self.entries[id] = tuple(held)

    @rule(project=projects)
    def erase_session(self, project):
        if self.turns[project]:
            self.view(project).erase_session(f"s-{project}")
            self.erased += self.turns[project]

    @rule(project=projects)
    def export(self, project):
        path = self.scratch / f"{next(self.users)}.jsonl"
        with open(path, "w", encoding="utf-8") as file:
            transfer.export(self.view(project), file)
        self.exports.append(path)

    @precondition(lambda self: self.exports)
    @rule(project=projects, number=picks)
    def import_an_older_export(self, project, number):
        """It undoes nothing that has happened since."""
        path = self.exports[number % len(self.exports)]
        assert transfer.import_paths(self.view(project), [path]).problems == []

    @rule(source=projects, into=projects)
    def move_to_another_store(self, source, into):
        self.export(source)
        self.memory.close()
        self.open_as(next(self.users))
        self.import_an_older_export(into, -1)
        self.lost |= {id for id, held in self.absent.items() if held[3]}

    @rule(drop_index=st.booleans())
    def restart(self, drop_index):
        self.memory.close()
        if drop_index and self.folder:
            shutil.rmtree(self.folder / "_index", ignore_errors=True)
        self.memory = Memory(self.home, user=self.name)

    @precondition(lambda self: self.folder and self.folder.exists())
    @rule()
    def scribble(self):
        with open(self.folder / "memory.jsonl", "a") as file:
            file.write("{torn")

    @invariant()
    def every_view_matches_the_model(self):
        hidden = [
            turn[0]["content"]
            for id, (_, _, turn, _) in self.absent.items()
            if turn and not id.startswith("memory")
        ]
        for project in PROJECTS:
            view, seen = self.view(project), {None, project}
            entries = {id: held for id, held in self.entries.items() if held[1] in seen}
            assert {e.id: e.text for e in view.entries()} == {i: h[0] for i, h in entries.items()}
            kept = [turn for p in seen for turn in self.turns[p] if turn not in self.erased]
            said = [m["content"] for turn in kept for m in turn if m["content"] not in hidden]
            queries = [" ".join(f"w{n}z" for n in range(at, at + 20)) for at in (0, 20, 40)]
            found = {hit.text for query in queries for hit in view.search(query, 200)}
            assert sorted(found) == sorted([*said, *(held[0] for held in entries.values())])
            for id, (text, _, turn) in entries.items():
                cited = [m["content"] for m in turn] if turn and turn not in self.erased else []
                shown = [message.text for message in view.expand(id)]
                assert shown == [each for each in cited if each not in hidden]
                assert (text in view.prompt().profile) != id.startswith("memory")

    def file_of(self, text):
        paths = [*self.folder.glob("memory.md"), *self.folder.glob("**/memory.jsonl")]
        return next(path for path in paths if text in path.read_text())


def test_the_store_behaves_like_the_model(home, tmp_path):
    repository(tmp_path / "blog", "https://example.com/ada/blog.git")
    users = (f"user-{n}" for n in count())
    run_state_machine_as_test(
        lambda: Machine(home, users, tmp_path),
        settings=settings(max_examples=15, stateful_step_count=25, phases=["generate"]),
    )
