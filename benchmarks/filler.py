"""Histories of any size: real conversations, scattered among generated sessions.

Most generated words are drawn from the real text, so a question's words are as common in a large
store as in a real conversation. The rest come from a long Zipfian tail of made-up words, so the
vocabulary keeps growing as a real one does.
"""

import json
import random
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import accumulate, count, islice
from pathlib import Path

from benchmarks.conversations import Json, messages

REAL_MESSAGES = 1_000
TAIL_SHARE = 0.06
TAIL_WORDS = 500_000
SPAN = timedelta(days=730)
SYLLABLES = [start + end for start in "bcdfghlmnprstvw" for end in ("a", "e", "i", "o", "an", "er")]


class Filler:
    def __init__(self, conversations: list[Json]) -> None:
        said = [m["content"].split() for each in conversations for m in messages(each)]
        self.words = [word for words in said for word in words]
        self.lengths = [len(words) for words in said if words]
        self.tail = list(accumulate(1 / (rank + 500) ** 1.2 for rank in range(TAIL_WORDS)))
        totals = accumulate(len(messages(each)) for each in conversations)
        self.real = conversations[: max(1, sum(total <= REAL_MESSAGES for total in totals))]

    def questions(self) -> list[Json]:
        """About the real conversations that every history holds, in a fixed random order."""
        found = [
            {"question": q["question"], "evidence": [f"{c['name']}-{id}" for id in q["evidence"]]}
            for c in self.real
            for q in c["questions"]
        ]
        random.Random("questions").shuffle(found)
        return found

    def texts(self, seed: str) -> Iterator[str]:
        chance = random.Random(seed)
        while True:
            words = chance.choices(self.words, k=chance.choice(self.lengths))
            for place in range(len(words)):
                if chance.random() < TAIL_SHARE:
                    rank = chance.choices(range(TAIL_WORDS), cum_weights=self.tail)[0]
                    words[place] = _made_up(rank)
            yield " ".join(words)

    def sessions(self, size: int) -> Iterator[Json]:
        """`size` messages, oldest session first. A smaller history's texts recur in a larger."""
        real = [_renamed(c["name"], session) for c in self.real for session in c["sessions"]]
        real.sort(key=_start)
        wanted = size - len(messages({"sessions": real}))
        if wanted < 0:
            raise SystemExit(f"A history needs at least {size - wanted} messages; got {size}.")
        chance, texts, made, end = (
            random.Random("sessions"),
            self.texts("chat"),
            0,
            _start(real[-1]),
        )
        casts = [session["messages"][:2] for session in real]
        for number in count():
            if made == wanted:
                break
            start = end - SPAN * (1 - made / wanted)
            while real and _start(real[0]) < start:
                yield real.pop(0)
            # Half of the sessions have under 16 messages, and one in a hundred over 160.
            length = min(wanted - made, max(2, round(chance.lognormvariate(2.77, 1))))
            cast = chance.choice(casts)
            turns = [
                cast[turn % len(cast)]
                | {
                    "id": f"m{made + turn}",
                    "at": (start + timedelta(seconds=30 * turn)).isoformat(timespec="seconds"),
                    "content": text,
                }
                for turn, text in enumerate(islice(texts, length))
            ]
            yield {"id": f"chat-{number}", "messages": turns}
            made += length
        yield from real

    def write_entries(self, folder: Path, kind: str, size: int) -> None:
        """A citemem store of facts, lessons or notes, written straight in its file formats."""
        texts, at = self.texts(kind), "2026-01-01T00:00:00.000Z"
        (folder / "_user").mkdir(parents=True)
        records = []
        for number in range(1, size + 1):
            words = [word for word in next(texts).lower().split() if word.isalpha()] or ["misc"]
            heading, body = " ".join(words[:8]), "It was: " + " ".join(islice(texts, 3))
            if kind == "fact":
                fact = {"id": f"{number:08x}", "content": next(texts), "tags": words[:1]}
                records.append(json.dumps(fact | {"createdAt": at, "updatedAt": at}))
            elif kind == "lesson":
                records.append(
                    f"# {heading} {{memory-{number}}}\n\nKeywords: {', '.join(words[-3:])}\n"
                    f"Recorded At: {at}\nOutcome: success\n\n## Lesson\n{body}\n"
                )
            else:
                head = {"name": f"note-{number}", "description": heading, "type": "user", "rev": 1}
                head |= dict.fromkeys(("createdAt", "updatedAt"), 1_788_000_000_000 + number)
                note = f"<!-- dsh-memory: {json.dumps(head | {'citations': []})} -->\n\n{body}\n"
                (folder / "_user" / f"note-{number}.md").write_text(note, encoding="utf-8")
        if records:
            file = folder / ("memory.jsonl" if kind == "fact" else "memory.md")
            file.write_text("\n".join(records) + "\n", encoding="utf-8")


def _made_up(rank: int) -> str:
    word, rank = "", rank + len(SYLLABLES)
    while rank:
        rank, digit = divmod(rank, len(SYLLABLES))
        word += SYLLABLES[digit]
    return word


def _renamed(name: str, session: Json) -> Json:
    turns = [message | {"id": f"{name}-{message['id']}"} for message in session["messages"]]
    return {"id": f"{name}-{session['id']}", "messages": turns}


def _start(session: Json) -> datetime:
    return datetime.fromisoformat(session["messages"][0]["at"])
