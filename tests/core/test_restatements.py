"""How sentences are matched with claims, and cut out of their messages."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from citemem import Entry, clock
from citemem.hiding.matching import Match, Sentence
from citemem.hiding.topic import Topic
from citemem.text.cuts import after_cuts, before_cuts, cut, cuts_for, without
from citemem.text.sentences import sentences

ALLOWED = {
    "erase": {Match.CLEAR},
    "hide": {Match.LIKELY, Match.CLEAR},
    "keep": {Match.NONE, Match.WEAK},
}


def test_each_labelled_sentence_is_erased_hidden_or_kept():
    wrong, claims, dates = [], {}, dict.fromkeys(["created", "updated"], clock.EPOCH)
    for line in (Path(__file__).parent / "restatements.txt").read_text("utf-8").splitlines():
        if line.startswith("="):
            claims = Topic.of(None, [Entry(kind="fact", id="", text=line[2:], **dates)]).claims
        elif not line.startswith("#"):
            label, role, text = line.split(" ", 2)
            sentence = Sentence(text, "user" if role == "u" else "assistant")
            match = max(map(sentence.match, claims.values()))
            wrong += [] if match in ALLOWED[label] else [(match.name, line)]
    assert wrong == []


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("One. GONE. Two.", "One. Two."),
        ("GONE. Two.", "Two."),
        ("One. GONE.\n\nTwo.", "One.\n\nTwo."),
        ("- one\n- GONE\n- two", "- one\n- two"),
        ("一。GONE。二。", "一。二。"),
        (" GONE. GONE!\n", ""),
    ],
)
def test_a_cut_leaves_no_gap(text, left):
    assert without(text, [s for s in sentences(text) if "GONE" in text[slice(*s)]]) == left


@given(st.lists(st.tuples(st.sampled_from([" ", "\n", "\n\n "]), st.booleans()), max_size=8))
def test_a_sentence_that_stays_is_found_on_both_sides_of_the_cuts(plan):
    text = "".join(f"Sentence {n} ends.{gap}" for n, (gap, _) in enumerate(plan))
    spans = list(zip(sentences(text), plan, strict=True))
    cuts = cuts_for(text, [span for span, (_, goes) in spans if goes])
    for span in (span for span, (_, goes) in spans if not goes):
        assert cut(text, cuts)[slice(*after_cuts(span, cuts))] == text[slice(*span)]
        assert before_cuts(after_cuts(span, cuts), cuts) == span
