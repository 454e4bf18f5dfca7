"""A query finds other words for its own, and their kinds."""

from pathlib import Path

import pytest

from citemem.index.terms import terms
from citemem.search.query import thesaurus

SAID = [
    "I picked up the cello again.",
    "We took some ibuprofen along.",
    "The attorney wants the papers signed.",
    "Our piano needs tuning.",
    "我每周去游泳。",
]


@pytest.fixture
def told(memory):
    for number, text in enumerate(SAID):
        memory.log(f"chat-{number}", [{"role": "user", "content": text}])
    return memory


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("Which instruments do I have?", {0, 3}),
        ("Which painkiller was it?", {1}),
        ("lawyer", {2}),
        ("运动", {4}),
        ("cello", {0}),
    ],
)
def test_a_word_finds_its_equivalents_and_kinds_but_a_kind_finds_no_other(told, query, found):
    assert {SAID.index(hit.text) for hit in told.search(query)} == found


def test_the_word_itself_comes_before_one_that_stands_for_it(told):
    said = {"role": "user", "content": "The lawyer wants the papers signed.", "at": "2020-01-01"}
    told.log("older", [said])
    assert [hit.text for hit in told.search("lawyer")] == [said["content"], SAID[2]]


def test_every_word_before_a_colon_finds_the_rest_of_its_line():
    text = Path(thesaurus.__file__).with_suffix(".txt").read_text(encoding="utf-8")
    for line in [line for line in text.splitlines() if not line.startswith("#")]:
        on_line = {terms(word)[-1] for word in line.replace(":", "").split()}
        for word in line.partition(":")[0].split():
            term = terms(word)[-1]
            assert {term, *thesaurus.related(term)} >= on_line, word
