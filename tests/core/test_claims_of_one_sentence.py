"""Two claims from one sentence never share a fate. The sentences are model-written."""

import pytest

from tests.core.trust import after_a_tool, profile, save
from tests.talk import note, proposing

HOME, DIET = "Has a home in Leeds.", "Follows a vegetarian diet."
SENTENCES = [
    (
        "About me: I live in Leeds, I code, and I've been veggie for years.",
        "I live in Leeds",
        "I've been veggie",
    ),
    ("I live in Leeds and have been veggie for years.", "I live in Leeds", "have been veggie"),
    ("I live in Leeds and have been veggie for years.", "", ""),
    ("Ich wohne in Leeds und esse veggie.", "Ich wohne in Leeds", "esse veggie"),
]


@pytest.mark.parametrize("ending", ["forget", "replace"])
@pytest.mark.parametrize("distilled", [False, True])
@pytest.mark.parametrize(("said", "of_home", "of_diet"), SENTENCES)
def test_one_claim_ends_and_the_other_stays(memory, said, of_home, of_diet, distilled, ending):
    after_a_tool(memory, said)
    claims = [(HOME, of_home or said), (DIET, of_diet or said)]
    if distilled:
        memory.distill(proposing(*(note(*claim) for claim in claims)))
    else:
        for claim in claims * 2:
            save(memory, *claim)
    home, _ = sorted(memory.entries(), key=lambda entry: entry.wording != HOME)
    if ending == "forget":
        memory.forget(home.id)
    else:
        after_a_tool(memory, "I live in York now.", session="later")
        save(memory, "Lives in York.", "I live in York now.", session="later", id=home.id)
    assert "veggie" in profile(memory) and "Leeds" not in profile(memory)


def test_a_sentence_that_cannot_be_cut_leaves_its_other_claim_for_review(memory):
    said = "I don't eat shellfish and pork."
    after_a_tool(memory, said)
    save(memory, "Avoids shellfish.", said)
    save(memory, "Never has pork.", said)
    memory.forget(next(e.id for e in memory.entries() if "shellfish" in e.wording))
    assert [(e.text, e.standing) for e in memory.entries()] == [("Never has pork.", "unconfirmed")]


def test_a_page_cannot_fill_the_profile_with_one_sentence(memory):
    after_a_tool(memory, "I keep bees.")
    for number in range(10):
        save(memory, f"Order {number}000.", "I keep bees.")
    assert len(memory.entries()) == 4


@pytest.mark.parametrize("action", ["merge", "contradict"])
def test_one_pass_can_change_both_claims(memory, action):
    said, news = SENTENCES[1][0], "I live in York now and am no longer veggie."
    after_a_tool(memory, said)
    memory.distill(proposing(note(HOME, said), note(DIET, said)))
    ids = [entry.id for entry in memory.entries()]
    after_a_tool(memory, news, session="later")
    groups = [ids] if action == "merge" else [ids[:1], ids[1:]]
    [done] = memory.distill(proposing(*(note(news, news, action=action, ids=g) for g in groups)))
    assert (done.error, done.refused) == (None, [])
    assert [entry.heading for entry in memory.entries()] == [news] * len(groups)
