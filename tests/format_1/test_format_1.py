"""`store/` was written by version 0.1.0. Every later version must open it whole."""

import shutil
from pathlib import Path

import pytest

from citemem import Memory
from tests.talk import holding, proposing, texts, user

SHOP = "example.com/ada/shop"


@pytest.fixture
def old(folder):
    with Memory(shutil.copytree(Path(__file__).parent / "store", folder)) as memory:
        yield memory


def test_every_entry_is_there_with_its_evidence(old):
    shop = old.scoped(project=SHOP)
    assert {
        e.heading: (e.project, e.confirmed, texts(shop.expand(e.id))) for e in shop.entries()
    } == {
        "Prefers bun.": (
            *(None, True),
            ["I always use pnpm.", "Noted.", "我妹妹在成都学陶艺。I switched to bun."],
        ),
        "妹妹在成都学陶艺": (None, True, ["我妹妹在成都学陶艺。I switched to bun."]),
        "Deploys on Tuesdays.": (SHOP, True, []),
        "Pin the locale": (
            *(SHOP, True),
            ["Why does CI sort differently?", "LANG is C.UTF-8 on the runner"],
        ),
        "The runner's LANG is C.UTF-8": (SHOP, False, ["LANG is C.UTF-8 on the runner"]),
    }
    lesson = shop.get("memory-1")
    assert lesson.text == "## Fix\n```sh\n# before sorting\nexport LC_ALL=C\n```"
    assert (lesson.keywords, lesson.outcome) == (["ci", "locale"], "success")
    assert old.expand("sister").passages[0].quote == "我妹妹在成都学陶艺"
    assert [problem for problem in old.problems() if "permission" not in problem.what] == []


def test_messages_users_and_history_are_there(old):
    first = old.messages("monday")[0]
    assert (first.id, first.name, first.at.isoformat()) == (
        "m1",
        "Ada",
        "2026-11-02T09:00:00+01:00",
    )
    assert old.users() == ["Bob K"]
    assert sorted(holding(old.scoped(user="Bob K"), "tenor")) == ["I sing tenor.", "Sings tenor."]
    [fact] = old.entries("fact")
    assert (fact.tags, fact.rev) == (["tooling", "pinned"], 2)
    assert texts(old.history(fact.id)) == ["Prefers pnpm.", "Prefers bun."]


def test_what_was_forgotten_erased_corrected_or_distilled_stays_so(old):
    assert holding(old, "bees") == []
    assert "pnpm" not in old.prompt("Do I always use pnpm?").recall
    assert old.log("monday", [user("My locker code is on a card.")], history=True) == []
    assert old.scoped(project=SHOP).distill(proposing()) == [] and len(old.passes()) == 2
    assert old.record("Next", "Body.").id == "memory-3"
    old.restore(old.forgotten()[0].id)
    assert len(holding(old, "bees")) == 2
