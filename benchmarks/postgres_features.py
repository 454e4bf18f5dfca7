"""Times each feature through `Memory`, and leaves the user as it was found."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from citemem import Memory

T = TypeVar("T")
ROUNDS = 40


def time_features(
    memory: Memory, questions: Sequence[str], texts: Iterator[str]
) -> dict[str, list[float]]:
    """The seconds that each call took, by feature."""
    seconds: dict[str, list[float]] = defaultdict(list)

    def timed(title: str, call: Callable[..., T], *arguments: Any, **options: Any) -> T:
        start = time.perf_counter()
        result = call(*arguments, **options)
        seconds[title].append(time.perf_counter() - start)
        return result

    session, made = os.urandom(6).hex(), []
    for number, question in enumerate(questions[:ROUNDS]):
        said = [{"id": str(number), "role": "user", "content": next(texts)}]
        timed("`log`, one message", memory.log, session, said)
        timed("`prompt`", memory.prompt, question, session=session)
        keywords = {"keywords": question.split()[-3:]}
        reply = timed(
            "`memory_search` tool", memory.call, "memory_search", keywords, session=session
        )
        if reply.startswith("Error:"):
            raise RuntimeError(reply)
        fact = timed("`save`", memory.save, f"{number} {next(texts)}", session=session)
        timed("`expand`", memory.expand, fact.id)
        lesson = timed("`record`", memory.record, question, next(texts), ["ci"], session=session)
        made.append((fact.id, lesson.id))
    for fact_id, lesson_id in made:
        timed("`forget`", memory.forget, fact_id)
        timed("`erase`", memory.erase, lesson_id)
        memory.erase(fact_id)
    return seconds
