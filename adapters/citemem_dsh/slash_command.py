"""The `/memory` command."""

from citemem import Conversation, InvalidInput, Memory
from citemem.kit import hit_line

_MAX_LISTED = 50
_HOW_TO_REVIEW = "Read one with /memory ID. Then /memory confirm ID, or /memory forget ID."


def run(talk: Conversation, line: str) -> str:
    memory = talk.memory
    match line.strip().split(maxsplit=1):
        case []:
            return _listing(memory) or "No memories yet."
        case ["search", words]:
            return (
                "\n".join(hit_line(hit, words) for hit in memory.search(words)) or "Nothing found."
            )
        case ["confirm"]:
            waiting = _listing(memory, confirmed=False)
            return f"{waiting}\n\n{_HOW_TO_REVIEW}" if waiting else "Nothing waits for review."
        case ["confirm" | "forget" | "restore", _] if not talk.remember:
            raise InvalidInput("Memory is read-only in this profile.")
        case ["confirm", id]:
            return f"Confirmed: {hit_line(memory.confirm(id))}"
        case ["forget", id]:
            memory.forget(id)
            return f"Forgot {id}. To undo this: /memory restore {id}"
        case ["restore", id]:
            memory.restore(id)
            return f"Restored {id}."
        case _:
            return _entry_with_citations(memory, line.strip())


def _listing(memory: Memory, confirmed: bool | None = None) -> str:
    entries = memory.entries(confirmed=confirmed, limit=_MAX_LISTED + 1)
    more = ["… and more. Try /memory search WORDS"] if len(entries) > _MAX_LISTED else []
    return "\n".join([*map(hit_line, entries[:_MAX_LISTED]), *more])


def _entry_with_citations(memory: Memory, id: str) -> str:
    cited = memory.expand(id)
    if cited.entry is None:
        return str(cited)
    body = [] if cited.entry.kind == "fact" else [cited.entry.text]
    return "\n\n".join([hit_line(cited.entry), *body, str(cited)])
