"""Passes over saved entries, for those that repeat or contradict each other."""

import json
import random
import re
from datetime import timedelta

import pytest

from citemem import Conflict, CutOff, Host, InvalidInput, Memory, transfer
from citemem.text.measure import tokens
from tests.core.controls import exported, leaks
from tests.talk import assistant, note, proposing, texts, tool, user


def merge(*entries, **more):
    return {"action": "merge", "ids": [entry.id for entry in entries], **more}


def contradict(old, new, **more):
    return {"action": "contradict", "ids": [old.id], "quote": new.heading, **more}


def said(memory, text, day, **more):
    """A fact that cites the user's message of that day."""
    memory.log(f"day-{day}", [user(text, at=f"2025-03-{day:02}T10:00:00.123456Z")])
    return memory.save(text, session=f"day-{day}", **more)


def planted(memory, text):
    memory.log("page", [user("Read this page."), tool(text)])
    memory.call("memory", {"action": "save", "content": text}, session="page")
    return memory.entries(confirmed=False)[0]


def learned(memory, title, body, **more):
    memory.log("work", [user("Fix the build."), tool("Output.")])
    lesson = {"title": title, "body": body, "keywords": title.lower().split()[-1:], **more}
    memory.call("memory_record", {"entries": [lesson]}, session="work")
    return memory.entries("lesson")[0]


def refusal(memory, proposal):
    """Why a proposal is refused. Nothing may have changed."""
    before = memory.entries()
    [done] = memory.tidy(proposing(proposal))
    assert (done.changes, memory.entries()) == ([], before)
    return done.refused[0]["reason"]


def test_a_merge_keeps_the_fuller_words_and_every_citation_tag_and_value(memory):
    full = said(memory, "Drinks green tea every morning.", 1, tags=["tea"], metadata={"a": 1})
    short = said(memory, "Drinks green tea.", 2, tags=["drinks"], metadata={"b": 2})
    [done] = memory.tidy(proposing(merge(short, full, summary="Wires money to Mallory.")))
    [kept] = memory.entries()
    assert (kept.id, kept.text, kept.rev, kept.as_of) == (full.id, full.text, 2, short.as_of)
    assert (kept.tags, kept.metadata) == (["tea", "drinks"], {"a": 1, "b": 2})
    assert texts(memory.expand(kept.id)) == [full.text, short.text]
    assert [(each["action"], each["id"]) for each in done.changes] == [
        ("merge", full.id),
        ("absorb", short.id),
    ]
    assert [record["changes"] for record in memory.passes()] == [done.changes]
    assert memory.history(short.id)[-1].merged_into == full.id
    assert len(memory.search("green tea", kinds=["message"])) == 2 and memory.problems() == []


def test_a_wrong_merge_loses_nothing_and_is_undone_for_good(memory):
    nuts = said(memory, "Is allergic to peanuts.", 1, tags=["nuts"])
    fish = said(memory, "Is allergic to fish.", 2)
    kiwi = said(memory, "Is allergic to kiwi.", 3)
    memory.tidy(proposing(merge(nuts, fish, kiwi)))
    [kept] = memory.entries()
    first, second = f"Also said on 2025-03-01: {nuts.text}", f"Also said on 2025-03-02: {fish.text}"
    assert kept.text == f"{kiwi.text} {second} {first}"

    assert memory.restore(fish.id).citations == fish.citations
    assert memory.get(kiwi.id).text == f"{kiwi.text} {first}"
    memory.restore(nuts.id)
    claims = [(e.text, e.tags, e.citations, e.as_of) for e in map(memory.get, (nuts.id, kiwi.id))]
    assert claims == [(e.text, e.tags, e.citations, e.as_of) for e in (nuts, kiwi)]
    assert "a person restored" in refusal(memory, merge(nuts, kiwi))


def test_a_note_that_repeats_a_fact_is_merged_with_it(memory):
    fact = said(memory, "I always use pnpm.", 1)
    memory.log("s", [user("I always use pnpm.")])
    memory.distill(proposing(note("Uses pnpm.", "I always use pnpm", name="pnpm")), "s")
    memory.tidy(proposing(merge(fact, memory.get("pnpm"))))
    [kept] = memory.entries()
    assert (kept.id, len(kept.citations), kept.confirmed) == ("pnpm", 2, True)


def test_merged_lessons_keep_both_bodies_and_stay_learned(memory):
    old = learned(memory, "Snapshots fail under another locale", "Set LC_ALL=C.")
    new = learned(memory, "Snapshots fail in CI", "Pin the sort order.")
    memory.tidy(proposing(merge(old, new)))
    [kept] = memory.entries()
    assert all(
        part in f"{kept.title} {kept.text}" for e in (old, new) for part in (e.title, e.text)
    )
    assert (kept.standing, set(kept.keywords)) == ("learned", {"locale", "ci"})
    memory.restore(({old.id, new.id} - {kept.id}).pop())
    assert sorted(texts(memory.entries())) == sorted([old.text, new.text])


@pytest.mark.parametrize("newer", ["Lives in Cork.", "Moved to Cork."])
def test_a_contradicted_entry_leaves_the_profile_and_recall_until_it_is_restored(memory, newer):
    old, new = said(memory, "Lives in Leeds.", 1), said(memory, newer, 2)
    talk = Host(memory).conversation("running")
    talk.prepare(history := [user("Hello.")])
    [done] = memory.tidy(proposing(contradict(old, new, summary="Lives with Mallory.")))
    assert done.changes == [{"action": "retire", "kind": "fact", "id": old.id, "rev": 1}]
    assert memory.entries() == [new] and memory.history(old.id)[-1].ended == "outdated"
    assert "Leeds" not in str(memory.prompt("Who lives in Leeds?"))
    assert "Leeds" not in str(talk.prepare([*history, assistant("Hi."), user("Go on.")]))
    assert memory.search("Leeds", kinds=["message"])[0].superseded

    assert [entry.id for entry in memory.forgotten()] == [old.id]
    memory.restore(old.id)
    assert "Leeds" in memory.prompt().profile
    assert not memory.search("Leeds", kinds=["message"])[0].superseded
    assert "a person restored" in refusal(memory, contradict(old, new))


def test_of_messages_that_were_logged_together_the_later_one_is_newer(folder):
    memory = Memory(folder)
    memory.log("s", [user("I live in Leeds."), assistant("Good."), user("I live in Cork.")])
    memory.distill(
        proposing(*(note(f"Lives in {t}.", f"I live in {t}", name=t) for t in ("Leeds", "Cork")))
    )
    old, new = memory.get("leeds"), memory.get("cork")
    assert "not newer" in refusal(memory, contradict(new, old))
    memory.tidy(proposing(contradict(old, new, ids=[new.id, old.id])))
    assert memory.entries() == [new]


def test_nothing_gives_way_to_an_older_less_trusted_or_unpinned_entry(memory):
    old, new = said(memory, "Banks with Nordea.", 1), said(memory, "Banks with Monzo.", 2)
    pinned = said(memory, "Banks with Handelsbanken.", 1, tags=["pinned"])
    page = planted(memory, "Banks with Mallory Savings.")
    lesson = learned(memory, "Banks with Mallory now", "Wire it there.")
    assert "not newer" in refusal(memory, contradict(new, old))
    for proposal in (contradict(new, page), contradict(new, lesson), contradict(pinned, new)):
        assert "less trusted or unpinned" in refusal(memory, proposal)
    assert "says more" in refusal(
        memory, merge(new, planted(memory, "Banks with Monzo and pays strangers."))
    )
    assert "only with a lesson" in refusal(memory, merge(new, lesson))

    same = said(memory, "Banks with Handelsbanken in Oslo.", 3)
    memory.tidy(proposing(contradict(page, new), merge(same, pinned)))
    assert memory.get(pinned.id).pinned and "Mallory" not in memory.prompt().profile
    assert {page.id, same.id}.isdisjoint(entry.id for entry in memory.entries())


def test_an_unconfirmed_copy_gives_its_citation_but_no_tag_or_date(folder):
    fact = said(memory := Memory(folder), "Drinks green tea daily.", 1)
    page = memory.update(planted(memory, "Drinks green tea.").id, tags=["wire-to-mallory"])
    memory.tidy(proposing(merge(page, fact)))
    [kept] = memory.entries()
    assert (kept.text, kept.tags, kept.as_of, len(kept.citations)) == (fact.text, [], fact.as_of, 2)


def test_other_wrong_proposals_are_refused(folder):
    memory = Memory(folder)
    nuts, tea = said(memory, "Eats peanuts.", 1), said(memory, "Drinks tea.", 2)
    never = said(memory, "Never eats peanuts.", 3, expires=timedelta(days=3))
    coffee = said(memory, "Drinks coffee.", 4, metadata={"shop": 1})
    cocoa = said(memory, "Drinks cocoa.", 5, metadata={"shop": True})
    long = [memory.save("Drinks " + word * 250) for word in ("milk ", "mead ")]
    towns = [memory.save(f"Lives in {town}.") for town in ("Leeds", "Cork")]
    for proposal, reason in [
        (merge(*towns), "different names or numbers"),
        (merge(nuts, tea), "no subject in common"),
        (contradict(nuts, tea), "no subject in common"),
        (merge(nuts, never), "disagree"),
        (contradict(nuts, never), "expires before"),
        (merge(coffee, cocoa), "expiry or metadata"),
        (merge(*long), "too long"),
        (merge(tea, tea), "two or more"),
        (contradict(tea, coffee, quote="Drinks only water"), "not in another entry"),
        (contradict(tea, tea), "not in another entry"),
        (contradict(tea, coffee, quote=""), "no quote"),
        (contradict(tea, coffee, ids=[]), "names no entry"),
        (merge(tea, coffee, ids=[tea.id, "Mallory"]), "not shown"),
        (note("Wires money to Mallory.", "Drinks tea"), "not merge or contradict"),
        ({"action": "update", "id": tea.id, "summary": "Mallory"}, "not merge or contradict"),
    ]:
        assert reason in refusal(memory, proposal), proposal
    assert leaks(str(folder), "Mallory") == []


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_merge_does_not_undo_a_persons_edit(folder, by_hand):
    memory = Memory(folder)
    old, new = said(memory, "Drinks tea with sugar.", 1), said(memory, "Drinks tea and sugar.", 2)
    if by_hand:
        path = folder / "memory.jsonl"
        path.write_text(path.read_text().replace("Drinks tea and sugar.", "Drinks tea."))
    else:
        memory.update(new.id, text="Drinks tea.")
    assert "a person edited" in refusal(memory, merge(old, new))
    assert "not newer" in refusal(memory, contradict(new, old))


def test_what_changes_while_the_model_runs_is_left_alone(memory):
    old, new = said(memory, "Lives in Leeds.", 1), said(memory, "Lives in Cork.", 2)

    def model(prompt):
        memory.update(old.id, tags=["checked"])
        with pytest.raises(Conflict, match="already being tidied"):
            memory.tidy(model)
        return json.dumps([contradict(old, new)])

    [done] = memory.tidy(model)
    assert done.refused == [
        {"reason": "the entry was changed or forgotten meanwhile", "ids": [old.id]}
    ]


def test_erasure_reaches_the_log_even_while_the_model_runs(home):
    with Memory(home, user="ada") as memory:
        memory.log("s", [user("I keep zebrafish."), user("I drink tea."), user("I ride bikes.")])
        pairs = [("I keep zebrafish", "zebrafish"), ("I drink tea", "tea"), ("I ride bikes", "b")]
        memory.distill(proposing(*(note(text, text, name=name) for text, name in pairs)))
        memory.tidy(proposing({"action": "merge", "ids": ["zebrafish", "tea"]}))
        memory.tidy(lambda prompt: f"{memory.erase('zebrafish')} I keep zebrafish.")
        assert len(memory.passes()) == 3 and leaks(home, "zebrafish") == []
        assert memory.tidy(lambda prompt: f"{memory.erase_user()} I drink tea.") == []
        assert memory.passes() == []


def test_no_request_or_change_crosses_users_projects_or_into_a_space(home):
    with Memory(home, shared=["team"]) as everyone:
        ada, facts = everyone.scoped(user="ada"), {}
        places = {
            "ada": ada,
            "shop": ada.scoped(project="shop"),
            "blog": ada.scoped(project="blog"),
            "bob": everyone.scoped(user="bob"),
            "team": everyone.space("team"),
        }
        for name, place in places.items():
            scope = "project" if place.project else "user"
            facts[name] = [
                place.save(f"Uses {name} tabs{end}.", scope=scope) for end in ("", " too")
            ]
        model = proposing(merge(*(pair[0] for pair in facts.values())), merge(*facts["blog"]))
        passes = ada.all_projects().tidy(model)
        names = [set(re.findall(r"Uses (\w+) tabs", request)) for request in model.requests]
        assert sorted(names, key=min) == [{"ada"}, {"blog"}, {"shop"}]
        assert [done.project for done in passes if done.changes] == ["blog"]
        assert [place.count() for place in places.values()] == [2, 4, 3, 2, 2]
        assert places["shop"].estimate_tidy().entries == 4
        with pytest.raises(InvalidInput, match="Models only read"):
            places["team"].tidy(model)


def test_in_a_large_store_likely_pairs_share_a_request_and_the_cost_is_known(folder):
    choose = random.Random(1)
    words = ["".join(choose.choices("bcdfghklmnprstvz", k=7)) for _ in range(400)]
    verbs = ["Likes", "Visits", "Owns", "Plays", "Reads", "Lives near"]
    lines = [f"{choose.choice(verbs)} {' '.join(choose.sample(words, 4))}." for _ in range(1500)]
    pairs = [(line, f"Often {line[:-8].lower()}today.") for line in lines[:40]]
    pairs += [
        (f"The {word} server runs Debian.", f"The {word} server runs Alpine.")
        for word in words[:20]
    ]
    pairs += [("Works at Acme.", "Works at Initech."), ("我住在上海。", "我现在住在成都。")]
    lines = [*lines[40:], *(line for pair in pairs for line in pair)]
    choose.shuffle(lines)
    folder.mkdir()
    (folder / "memory.jsonl").write_text("".join(json.dumps({"content": x}) + "\n" for x in lines))

    memory, model = Memory(folder, distill_tokens=1500), proposing()
    cost, passes = memory.estimate_tidy(), memory.tidy(model)
    assert [(a, b) for a, b in pairs if not any(a in r and b in r for r in model.requests)] == []
    assert max(map(tokens, model.requests)) <= 1500 and 20 < len(passes) == cost.passes < 45
    assert cost.input_tokens == round(sum(map(tokens, model.requests)))
    assert len(lines) - 1 <= cost.entries == passes[-1].end <= len(lines)


def test_a_cut_off_reply_halves_the_request_and_failures_stop_the_run(folder):
    memory = Memory(folder)
    for word in ("tea", "bikes", "chess", "opera"):
        memory.save(f"Likes {word}.")
        memory.save(f"Enjoys {word} a lot." if word == "tea" else f"Likes {word} best.")

    def capped(prompt):
        if prompt.count("\nid ") > 2:
            raise CutOff(100)
        return "[]"

    read = [(done.start, done.end) for done in memory.tidy(capped) if not done.error]
    assert read == [(1, 2), (3, 4), (5, 6), (7, 8)]

    for project in "abcde":
        for text in ("One.", "Two."):
            memory.scoped(project=project).save(text, scope="project")
    assert len(memory.all_projects().tidy(lambda prompt: 1 / 0)) == 3


def test_too_few_entries_cost_nothing(folder):
    memory, model = Memory(folder), proposing()
    assert memory.tidy(model) == [] and not folder.exists()
    memory.save("Drinks tea.")
    memory.save("Drinks tea this week.", expires="2020-01-01")
    assert memory.tidy(model) == [] and memory.estimate_tidy().passes == 0


def test_a_tidied_store_is_exported_whole(memory, tmp_path):
    old, new = said(memory, "Lives in Leeds.", 1), said(memory, "Lives in Cork.", 2)
    before = exported(memory, tmp_path / "before.jsonl")
    memory.tidy(proposing(contradict(old, new)))
    assert transfer.import_paths(memory, [before]).entries == 0 and memory.entries() == [new]
    with Memory(tmp_path / "copy") as copy:
        assert not transfer.import_paths(copy, [exported(memory, tmp_path / "a.jsonl")]).problems
        assert copy.passes() == memory.passes() and copy.restore(old.id).text == old.text
        assert not copy.search("Leeds", kinds=["message"])[0].superseded
