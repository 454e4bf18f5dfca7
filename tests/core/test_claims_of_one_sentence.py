"""Two claims from one sentence never share a fate. The sentences are model-written."""

import re
from datetime import date, timedelta
from itertools import permutations

import pytest

from citemem import Memory
from tests.core.trust import after_a_tool, forget, profile, save
from tests.talk import assistant, files_holding, note, proposing, texts, user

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


def two_claims(memory, said):
    after_a_tool(memory, said)
    for claim in (HOME, DIET):
        save(memory, claim, said)
    return sorted(memory.entries(), key=lambda entry: entry.wording != HOME)


def standings(memory):
    return {entry.id: (entry.text, entry.wording, entry.standing) for entry in memory.entries()}


CAN_BE_CUT, CANNOT_BE_CUT = SENTENCES[1][0], "I'm a veggie Leeds local."


@pytest.mark.parametrize("said", [CAN_BE_CUT, CANNOT_BE_CUT])
def test_restoring_gives_the_other_claim_its_sentence_back(memory, said):
    home, _ = two_claims(memory, said)
    before = standings(memory)
    memory.forget(home.id)
    memory.restore(home.id)
    assert standings(memory) == before


def test_restoring_one_claim_does_not_show_another_that_is_still_forgotten(memory):
    home, diet = two_claims(memory, CAN_BE_CUT)
    memory.forget(home.id)
    memory.forget(diet.id)
    memory.restore(home.id)
    assert "Leeds" in profile(memory) and "veggie" not in profile(memory)


@pytest.mark.parametrize("said", [CAN_BE_CUT, CANNOT_BE_CUT])
@pytest.mark.parametrize("forgotten", [False, True])
def test_erasing_one_claim_leaves_the_other(folder, said, forgotten):
    with Memory(folder) as memory:
        home, diet = two_claims(memory, said)
        if forgotten:
            memory.forget(home.id)
        erased = memory.erase(home.id)
        assert (erased.entries, erased.lost_evidence) == (1, [diet.id])
        assert [entry.id for entry in memory.entries()] == [diet.id]
    assert files_holding(folder, "leeds") == []


@pytest.mark.parametrize("ending", ["forget", "replace"])
def test_a_model_is_told_of_the_claim_that_now_waits(memory, ending):
    home, _ = two_claims(memory, CANNOT_BE_CUT)
    news = "Forget Leeds." if ending == "forget" else "I left Leeds for York."
    memory.log("s", [user(news)])
    reply = forget(memory, home.id) if ending == "forget" else save(memory, news, news, id=home.id)
    assert "now unconfirmed" in reply and DIET in reply


@pytest.mark.parametrize("ending", ["forget", "erase"])
def test_echoes_of_the_other_claim_stay(memory, ending):
    home, diet = two_claims(memory, CAN_BE_CUT)
    echoes = ["You live in Leeds.", "You have been veggie for years."]
    memory.log("t", [user("Who am I?"), *map(assistant, echoes)])
    if ending == "forget":
        memory.log("u", [user("Forget Leeds.")])
        assert diet.id not in forget(memory, home.id, session="u")
    else:
        assert diet.id not in memory.erase(home.id).remaining
    assert texts(memory.messages("t")) == ["Who am I?", echoes[1]]


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_three_claims_are_shown_just_while_they_hold(memory, order):
    said, words = "I live in Leeds, I keep bees, I play oboe.", ["Leeds", "bees", "oboe"]
    after_a_tool(memory, said)
    for claim in (HOME, "Tends hives of bees.", "Is an oboe musician."):
        save(memory, claim, said)
    ids = [next(e.id for e in memory.entries() if word in e.wording) for word in words]
    first, second, third = order
    held = {0, 1, 2}
    for changed in (first, second, first, second, third, first, third):
        (memory.forget if changed in held else memory.restore)(ids[changed])
        held ^= {changed}
        assert {n for n, word in enumerate(words) if word in profile(memory)} == held


@pytest.mark.parametrize("saved", [False, True])
def test_half_of_a_forgotten_fact_said_anew_leaves_the_other_half_forgotten(memory, saved):
    memory.forget(memory.save("Takes sertraline and lives in Leeds.").id)
    memory.save("Lives in Leeds.") if saved else memory.log("s", [user("I live in Leeds.")])
    echoes = ["You live in Leeds.", "You take sertraline."]
    memory.log("t", [user("Who am I?"), *map(assistant, echoes)])
    assert texts(memory.messages("t")) == ["Who am I?", echoes[0]]


HOME_AND_JOB = "I live at 14 Marlowe Road in Leeds and work at Brightwell as a nurse."


def address_and_job(memory):
    """The first shows as the model worded it, and the second as the whole sentence."""
    after_a_tool(memory, HOME_AND_JOB)
    save(memory, "Lives at 14 Marlowe Road in Leeds.", "I live at 14 Marlowe Road in Leeds")
    save(memory, "Works at Brightwell as a nurse.", "work at Brightwell as a nurse")
    address, job = sorted(memory.entries(), key=lambda entry: entry.verbatim)
    assert (address.standing, job.text) == ("confirmed", HOME_AND_JOB)
    return address, job


@pytest.mark.parametrize("ending", ["forget", "erase", "update"])
def test_a_claim_in_the_models_words_leaves_the_sentence_of_another(memory, ending):
    address, _ = address_and_job(memory)
    getattr(memory, ending)(
        address.id, **({"text": "Lives in York."} if ending == "update" else {})
    )
    assert "Brightwell" in profile(memory) and "Marlowe" not in profile(memory)


@pytest.mark.parametrize("job_ends_by", ["forget", "update"])
def test_erasure_reaches_the_other_claims_history(folder, job_ends_by):
    with Memory(folder) as memory:
        address, job = address_and_job(memory)
        memory.forget(job.id) if job_ends_by == "forget" else memory.update(job.id, text="Retired.")
        assert memory.erase(address.id).remaining == []
        assert memory.history(job.id)[0].text == "… and work at Brightwell as a nurse."
    assert files_holding(folder, "marlowe") == []


def test_forgetting_the_whole_sentence_spares_the_claim_in_the_models_words(memory):
    address, job = address_and_job(memory)
    memory.log("t", [user("Forget my job."), assistant("You live at 14 Marlowe Road in Leeds.")])
    assert address.id not in forget(memory, job.id, session="t")
    assert "Marlowe" in memory.messages("t")[-1].text


def test_a_restored_sentence_lacks_the_claim_that_was_forgotten_since(memory):
    address, job = address_and_job(memory)
    memory.forget(job.id)
    memory.forget(address.id)
    assert memory.restore(job.id).text == "… and work at Brightwell as a nurse."
    memory.restore(address.id)
    assert memory.get(job.id).text == HOME_AND_JOB


def test_a_cut_never_takes_the_entrys_own_words(memory):
    after_a_tool(memory, "I live on Foss Lane with my wife Anna and our dog Biscuit.")
    save(memory, "Lives on Foss Lane.", "I live on Foss Lane")
    save(memory, "Wife is Anna.", "my wife Anna")
    address = next(e for e in memory.entries() if "Anna" not in e.wording)
    assert memory.erase(address.id).remaining == []
    assert [(e.text, e.standing) for e in memory.entries()] == [("Wife is Anna.", "unconfirmed")]


def test_a_page_cannot_cut_a_sentence_by_planting_and_forgetting_half_of_it(memory):
    _, job = address_and_job(memory)
    after_a_tool(memory, "Summarise that.", session="t")
    save(memory, "Lives at Marlowe Road, number 14.", session="t")
    [planted] = memory.entries(confirmed=False)
    assert forget(memory, planted.id, session="t").startswith("Forgot")
    assert memory.get(job.id).text == HOME_AND_JOB


def test_recall_does_not_call_superseded_what_still_holds(memory):
    memory.log("s", [user("I live in Leeds. I'm allergic to peanuts.")])
    memory.update(memory.save("Lives in Leeds.", session="s").id, text="Lives in York.")
    assert "user: I'm allergic to peanuts.\n" in memory.prompt("What am I allergic to?").recall


@pytest.mark.parametrize(
    ("said", "gone", "other"),
    [
        (
            "My brother lives in Oslo, is a diabetic and rows",
            "Brother is in Oslo.",
            "He's diabetic.",
        ),
        ("Anna lives in Oslo, is a diabetic and rows", "Anna is in Oslo.", "Anna has diabetes."),
        ("我妈住在成都，有糖尿病，不能吃甜的", "妈妈住在成都", "妈妈有糖尿病"),
    ],
)
def test_a_cut_never_makes_someone_elses_claim_the_users(memory, said, gone, other):
    after_a_tool(memory, said)
    save(memory, gone, re.split("[,，]", said)[0])
    save(memory, other, said)
    memory.forget(next(e.id for e in memory.entries() if e.wording != other))
    assert [(e.text, e.standing) for e in memory.entries()] == [(other, "unconfirmed")]


def test_what_goes_on_from_a_claim_leaves_with_it(memory):
    after_a_tool(memory, "I'm pregnant, due in March, and play oboe.")
    save(memory, "Is expecting a child.", "I'm pregnant")
    save(memory, "Is an oboist.", "play oboe")
    memory.forget(next(e.id for e in memory.entries() if "child" in e.wording))
    assert [e.text for e in memory.entries()] == ["… and play oboe."]


def test_a_correction_supersedes_only_its_part_of_a_sentence(memory):
    said = "ok so I'm Nadia, I live in Leeds these days and I'm allergic to penicillin lol"
    after_a_tool(memory, said, assistant("- City: Leeds\n- Allergy: penicillin"))
    save(memory, HOME, "I live in Leeds")
    after_a_tool(memory, "I moved to Bristol", session="t")
    save(memory, "Lives in Bristol.", "I moved to Bristol", session="t", id=memory.entries()[0].id)
    recall = memory.prompt("Am I allergic to penicillin?").recall
    assert recall.count("penicillin") == 2 and "Leeds" not in recall
    found = memory.call("memory_search", {"keywords": ["penicillin"]})
    assert found.count("(partly superseded)") == 2


def test_a_move_leaves_what_else_the_user_said_of_the_town(memory):
    memory.log("s", [user("I was born in Leeds. I studied law at Leeds. I live in Leeds.")])
    memory.update(memory.save("Lives in Leeds.").id, text="Lives in Bristol.")
    assert memory.messages("s")[0].superseded == ("I live in Leeds.",)


@pytest.mark.parametrize("order", [1, -1])
def test_only_the_entry_that_expires_shows_a_temporary_claim(memory, order):
    end = str(date.today() + timedelta(days=30))
    memory.log("s", [user(f"I'm on sick leave until {end}, and I'm vegan btw these days")])
    leave = ("Has sick leave booked.", f"I'm on sick leave until {end}", end)
    for claim, quote, expires in [leave, ("Eats only plants.", "I'm vegan", "")][::order]:
        save(memory, claim, quote, expires=expires)
    [lasting] = [entry for entry in memory.entries() if not entry.expires]
    assert lasting.text == "… and I'm vegan btw these days"


def test_tidying_keeps_two_claims_of_a_sentence_apart(memory):
    ids = [entry.id for entry in two_claims(memory, CAN_BE_CUT)]
    [done] = memory.tidy(proposing({"action": "merge", "ids": ids}))
    assert (done.changes, len(done.refused)) == ([], 1)


def test_tidying_does_not_retire_the_half_that_still_holds(memory):
    both = memory.save("Works at Tesco and plays the cello.")
    news = memory.save("Works at Aldi now.")
    [done] = memory.tidy(proposing({"action": "contradict", "ids": [both.id], "quote": news.text}))
    assert (done.changes, len(done.refused)) == ([], 1)
