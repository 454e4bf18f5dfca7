"""What the readers of coding agents' session files share. They read one record at a time."""

from collections.abc import Iterable, Iterator
from typing import Protocol

from citemem.model import validation
from citemem.model.json_object import Json
from citemem.transfer.chat import Chat, Located
from citemem.transfer.report import Report

BOOKKEEPING = "summaries, notices and bookkeeping"
SIDE_AGENTS = "records of agents that ran on the side"


class SessionReader(Protocol):
    title: str
    """The program's name."""
    needs_header: bool
    """Whether only a file's first record says which session it is."""

    @property
    def settled(self) -> bool:
        """Whether a new reader could go on from here, knowing at most the header."""

    def read(self, record: Json, report: Report) -> tuple[Chat, list[Json]] | None:
        """The chat that a record belongs to, and the messages that it completes."""


def chats(reader: SessionReader, records: Iterable[Located], report: Report) -> list[Chat]:
    found: dict[str, Chat] = {}
    for where, record in records:
        with report.reading(where, f"a {reader.title} record"):
            if result := reader.read(record, report):
                chat, messages = result
                session = validation.name("session", chat.session)
                found.setdefault(session, chat).messages += [(where, m) for m in messages]
    return list(found.values())


def stamped(messages: list[Json], id: object, at: object) -> list[Json]:
    """The messages of one record, each with its time and an id of its own."""
    ids = [f"{id}.{n}" if id and n else id for n in range(len(messages))]
    return [{"id": own, "at": at, **message} for own, message in zip(ids, messages, strict=True)]


def questions_and_answers(pairs: Iterable[tuple[str, Iterable[str | None]]]) -> Iterator[Json]:
    """A form that the user filled in, as a dialogue. The questions are the model's words."""
    for question, answers in pairs:
        if answer := "\n".join(filter(None, answers)):
            yield {"role": "assistant", "content": question}
            yield {"role": "user", "content": answer}
