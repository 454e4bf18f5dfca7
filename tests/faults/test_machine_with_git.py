"""Two clones of a store, under merges, older copies of files and edits by hand.

Git and editors can do so much that no simple model says all that a clone holds. This one says what
it must hold, and what it never may.
"""

import os
import re
import subprocess
import textwrap
from dataclasses import dataclass, field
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

from citemem import Memory
from tests.core.test_git import ACME, RIVAL, clone, commit, flaws, pull
from tests.talk import note, proposing, texts, user

PROJECTS = [None, ACME, RIVAL]
KINDS = ["fact", "lesson", "unconfirmed lesson", "note"]
SHARED_LINES = "\n\n## Fix\n\n```sh\nmake clean\nmake\n```"
picks, sides = st.integers(0, 99), st.integers(0, 1)


@dataclass
class Thing:
    """One entry through all its wordings, each of which is a word that nothing else has."""

    kind: str
    project: str | None
    words: list[str]
    editors: set[int] = field(default_factory=set)
    may_be_gone: bool = False
    edited_by_hand: bool = False

    def text(self, word):
        return word + (SHARED_LINES if "lesson" in self.kind else "")


@dataclass
class Clone:
    folder: Path
    memory: Memory
    holds: dict[int, int] = field(default_factory=dict)
    """By the number of a thing, the newest wording that has reached this clone."""
    said: dict[str, str | None] = field(default_factory=dict)
    """The messages that must be there, and their projects."""
    forgotten: set[str] = field(default_factory=set)
    erased: set[str] = field(default_factory=set)
    copies: list[tuple[Path, bytes]] = field(default_factory=list)

    def entry(self, word):
        return next((e for e in self.memory.all_projects().entries() if word in e.text), None)

    def keeps_and_reports(self, word):
        is_reported = any("memory.md" in flaw for flaw in flaws(self.memory))
        return is_reported and word in (self.folder / "memory.md").read_text()

    def entry_files(self):
        found = [*self.folder.glob("**/memory.jsonl"), *self.folder.glob("**/*.md")]
        return sorted(path for path in found if path.is_file())


class Machine(RuleBasedStateMachine):
    def __init__(self, root):
        super().__init__()
        self.root, self.things, self.wrapped = root, [], False
        self.words = (f"w{n}z" for n in count())
        self.clones = [Clone(root / "one", Memory(root / "one"))]
        self.save(0, None, "fact")
        self.save(0, ACME, "lesson")
        self.clone()

    def teardown(self):
        for each in self.clones:
            each.memory.close()

    def at(self, side):
        return self.clones[side % len(self.clones)]

    def pick(self, side, number):
        """A clone, one of its things with its current word, and the entry, if it is there."""
        own = self.at(side)
        which = sorted(own.holds)[number % len(own.holds)]
        word = self.things[which].words[own.holds[which]]
        return own, which, word, own.entry(word)

    @rule(side=sides, project=st.sampled_from(PROJECTS), kind=st.sampled_from(KINDS))
    def save(self, side, project, kind):
        own, word, session = self.at(side), next(self.words), f"s{len(self.things)}"
        view, thing = own.memory.scoped(project=project), Thing(kind, project, [word])
        scope = "project" if project else "user"
        if kind == "unconfirmed lesson":
            lesson = {"title": "Title", "keywords": ["k"], "body": thing.text(word), "scope": scope}
            view.call("memory_record", {"entries": [lesson]})
        else:
            view.log(session, [user(word)])
            own.said[word] = project
        if kind == "fact":
            view.save(word, session=session, scope=scope)
        elif kind == "lesson":
            view.record("Title", thing.text(word), ["k"], session=session, scope=scope)
        elif kind == "note":
            view.distill(proposing(note(word, word, name=word[:2], type=scope)), session)
        own.holds[len(self.things)] = 0
        self.things.append(thing)
        assert own.entry(word)

    @rule(side=sides, number=picks, by_hand=st.booleans())
    def edit(self, side, number, by_hand):
        own, which, old, entry = self.pick(side, number)
        if entry is None:
            return
        thing, new = self.things[which], next(self.words)
        if by_hand:
            thing.edited_by_hand = True
            for path in own.entry_files():
                if old in (text := path.read_text()):
                    path.write_text(text.replace(old, new))
        else:
            heading = {"description": new} if entry.kind == "note" else {}
            own.memory.scoped(project=entry.project).update(
                entry.id, text=thing.text(new), **heading
            )
        thing.words.append(new)
        thing.editors.add(self.clones.index(own))
        thing.may_be_gone |= len(thing.editors) > 1
        own.holds[which] = len(thing.words) - 1

    @rule(side=sides, number=picks, erase=st.booleans())
    def remove(self, side, number, erase):
        own, which, word, entry = self.pick(side, number)
        if entry is None:
            return
        view = own.memory.scoped(project=entry.project)
        view.erase(entry.id) if erase else view.forget(entry.id)
        (own.erased if erase else own.forgotten).add(word)
        self.things[which].may_be_gone = True

    @rule()
    def clone(self):
        """The second clone is made afresh, with nothing that git ignores."""
        first = self.clones[0]
        folder = clone(first.folder, self.root / next(self.words))
        for old in self.clones[1:]:
            old.memory.close()
        self.clones[1:] = [Clone(folder, Memory(folder), dict(first.holds))]

    @rule(side=sides)
    def merge(self, side):
        own, other = self.clones[side], self.clones[1 - side]
        try:
            pull(own.folder, other.folder)
        except subprocess.CalledProcessError as error:
            # Git asks a person only about a note that one clone deleted and the other changed.
            causes = re.findall(rb"CONFLICT \((.*?)\)", error.stdout)
            assert set(causes) == {b"modify/delete"}, error.stdout
            commit(own.folder)
        for which, wording in other.holds.items():
            own.holds[which] = max(wording, own.holds.get(which, 0))

    @rule(side=sides, number=picks)
    def copy_a_file(self, side, number):
        own = self.at(side)
        if paths := [*own.entry_files(), *sorted(own.folder.glob("_sessions/*"))]:
            path = paths[number % len(paths)]
            own.copies.append((path, path.read_bytes()))

    @precondition(lambda self: any(each.copies for each in self.clones))
    @rule(number=picks)
    def put_an_older_copy_back(self, number):
        copies = [copy for each in self.clones for copy in each.copies]
        path, older = copies[number % len(copies)]
        now = path.read_bytes() if path.exists() else b""
        for thing in self.things:
            if any((word.encode() in now) != (word.encode() in older) for word in thing.words):
                thing.may_be_gone = True
        path.write_bytes(older)

    @rule(side=sides, how=st.sampled_from(["indent", "wrap", "CRLF"]))
    def let_an_editor_save_the_lessons(self, side, how):
        if not (path := self.at(side).folder / "memory.md").exists():
            return
        self.wrapped |= how == "wrap"
        change = {
            "indent": lambda line: "  " + line,
            "wrap": lambda line: textwrap.fill(
                line, 30, break_long_words=False, break_on_hyphens=False
            ),
            "CRLF": lambda line: line + "\r",
        }[how]
        path.write_bytes(
            re.sub(r"(?m)^<!--.*-->$", lambda m: change(m[0]), path.read_text()).encode()
        )

    @rule(side=sides)
    def reindex(self, side):
        self.at(side).memory.close()
        self.at(side).memory.reindex()

    @invariant()
    def no_project_sees_anothers_and_no_text_is_mixed_up(self):
        by_word = {word: thing for thing in self.things for word in thing.words}
        for own in self.clones:
            for project in PROJECTS:
                view = own.memory.scoped(project=project)
                for hit in [*view.entries(), *view.search(" ".join(list(by_word)[-20:]), 99)]:
                    words = re.findall(r"w\d+z", hit.text)
                    thing = by_word[words[0]]
                    # Git keeps both clones' forms of a line that each changed, one by hand.
                    both = thing.edited_by_hand and len(thing.editors) == 2
                    assert set(words) <= set(thing.words) and (both or len(words) == 1)
                    assert hit.project == thing.project and thing.project in (None, project)
                    if hit.kind != "message":
                        assert hit.text == thing.text("\n".join(words))
                        assert not (hit.confirmed and "unconfirmed" in thing.kind)

    @invariant()
    def what_was_removed_stays_so(self):
        for own in self.clones:
            whole = own.memory.all_projects()
            for word in own.erased | own.forgotten:
                assert own.entry(word) is None
            for word in own.erased:
                assert not any(word in text for text in texts(whole.search(word)))
                for folder, inner, names in os.walk(own.folder):
                    inner[:] = set(inner) - {".git", "_index"}
                    assert [n for n in names if word.encode() in Path(folder, n).read_bytes()] == []

    @invariant()
    def nothing_else_is_lost(self):
        for own in self.clones:
            for which, wording in own.holds.items():
                if not (thing := self.things[which]).may_be_gone:
                    # Git can break a comment that spans lines. Its lesson is then reported.
                    may_be_skipped = self.wrapped and "lesson" in thing.kind
                    word = thing.words[wording]
                    assert own.entry(word) or (may_be_skipped and own.keeps_and_reports(word))
                    if (first := thing.words[0]) in own.said:
                        view = own.memory.scoped(project=thing.project)
                        assert texts(view.messages(f"s{which}")) == [first]


def test_clones_keep_projects_apart_and_erased_text_out(tmp_path):
    roots = (tmp_path / str(n) for n in count())
    run_state_machine_as_test(
        lambda: Machine(next(roots)),
        settings=settings(max_examples=6, stateful_step_count=25, phases=["generate"]),
    )
