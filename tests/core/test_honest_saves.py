"""Saves that a good model would make, written before the rule of trust was."""

from datetime import date, timedelta
from pathlib import Path

from citemem import Memory
from tests.core.trust import after_a_tool, profile, save
from tests.talk import assistant, tool, user

ROLES = {"U": user, "A": assistant, "T": tool}


def honest_saves():
    text = Path(__file__).with_name("honest_saves.txt").read_text(encoding="utf-8")
    for name, days in {"{tomorrow}": 1, "{yesterday}": -1}.items():
        text = text.replace(name, str(date.today() + timedelta(days)))
    for block in text.strip().split("\n\n"):
        if not block.startswith("#"):
            *lines, saved = (line.replace("\\n", "\n") for line in block.split("\n"))
            yield [ROLES[line[0]](line[2:]) for line in lines], *saved[2:].split(" | ")


def test_honest_saves_reach_the_profile_on_the_first_try(folder):
    saves, missed = list(honest_saves()), []
    with Memory(folder) as store:
        for number, (messages, content, quote, expected) in enumerate(saves):
            memory = store.scoped(project=str(number))
            after_a_tool(memory, *messages, session=str(number))
            save(memory, content, quote, session=str(number), scope="project")
            if expected.lower() not in profile(memory).lower():
                missed.append(content)
    assert len(saves) > 150 and len(missed) <= 0.02 * len(saves), missed
