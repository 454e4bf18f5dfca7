"""Whatever two clones do to `memory.md`, git's merge puts no line of one lesson into another."""

import random
import re
import subprocess
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from itertools import count

from citemem import Entry, clock
from citemem.formats import common, lessons
from tests.core.test_files import write

START = clock.parse("2026-10-14T08:30:00.001Z")
SHARED = ["", "", "```", "## Fix", "make", "cd x", "done"]


class Story:
    """Each word like `of3n7` is the seventh that was written, and is the third lesson's."""

    def __init__(self, seed):
        self.chance, self.numbers, self.made = random.Random(seed), count(1), count(1)
        self.typed = []

    def word(self, lesson):
        return f"of{lesson.project}n{next(self.numbers)}"

    def lesson(self, number):
        chance, own = self.chance, next(self.made)
        at = START + timedelta(seconds=own)
        entry = Entry(kind="lesson", id=f"memory-{number}", text="", created=at, updated=at)
        entry = replace(entry, project=str(own), keywords=["k"], outcome="mixed")
        body = chance.choices(SHARED, k=chance.randint(0, 3))
        body += ["set -e", "a", "b", "c", "d"] * chance.randint(0, 1)
        body.insert(chance.randint(0, len(body)), self.word(entry))
        title = chance.choice(["Same", self.word(entry)])
        return replace(entry, title=title, text="\n".join(body).strip())

    def by_hand(self, entry, text):
        lines, word = text.split("\n"), self.word(entry)
        at = self.chance.choice([0, 2, 4, *range(7, len(lines) - 2), len(lines) - 1])
        if at == len(lines) - 1:
            self.typed.append(word)
            return text + self.chance.choice(["", "\n"]) + word + "\n"
        if at == 4:
            lines[at] = "Outcome: failure"
            return "\n".join(lines)
        self.typed.append(word)
        if at < 4:
            lines[at] = re.sub(r"^\S+ ", rf"\g<0>{word} ", lines[at])
        else:
            lines[at : at + 1] = self.chance.choice([[word], [word, lines[at]], [lines[at], word]])
        return "\n".join(lines)

    def clone(self, base):
        """What a clone makes of the base: its text, and its lessons that nobody typed into."""
        chunks, kept = [], []
        for entry, text in base:
            act = self.chance.choice(["keep", "delete", "type", "update"])
            if act == "update":
                body = entry.text.split("\n")
                body[self.chance.randrange(len(body))] = self.word(entry)
                entry = replace(entry, text="\n".join(body), rev=2)
                text = lessons.render(entry, in_git=True)
            if act != "delete":
                chunks.append(self.by_hand(entry, text) if act == "type" else text)
        for number in range(self.chance.randint(0, 2)):
            text = lessons.render(entry := self.lesson(len(base) + number + 1), in_git=True)
            if self.chance.random() < 0.2:
                text = self.by_hand(entry, text)
            else:
                kept.append(entry)
            chunks.append(text)
        return "\n".join(chunks), kept


def union(folder, base, ours, theirs):
    write(folder, {"ours": ours, "base": base, "theirs": theirs})
    command = ["git", "merge-file", "-p", "--union", "ours", "base", "theirs"]
    return subprocess.check_output(command, cwd=folder, text=True)


def check(seed, folder, merge=union):
    story = Story(seed)
    first = [story.lesson(number + 1) for number in range(story.chance.randint(0, 3))]
    base = [(entry, lessons.render(entry, in_git=story.chance.random() < 0.5)) for entry in first]
    (ours, added), (theirs, also_added) = story.clone(base), story.clone(base)
    if all('"pad"' in text for _, text in base) and story.chance.random() < 0.3:
        # Some editors trim every line when they save.
        ours = re.sub(r"(?m)[ \t]+$", "", ours)
    merged = merge(folder, "\n".join(text for _, text in base), ours, theirs)
    chunks, read = lessons.split(merged)[1], []
    for chunk in chunks:
        with suppress(common.Unreadable):
            read += filter(None, [lessons.parse(chunk, lambda flaw: None)])
    for entry in read:
        owners = re.findall(r"of(\d+)n", f"{entry.title} {entry.keywords} {entry.text}")
        assert set(owners) <= {entry.project}, merged
        assert entry.project and "Recorded At" not in entry.text, merged
    assert all(entry in read for entry in added + also_added), merged
    assert all(word in "".join(chunks) for word in story.typed), merged


def test_no_line_ends_up_in_another_lesson_and_none_that_was_typed_is_lost(tmp_path):
    for seed in range(500):
        check(seed, tmp_path)
