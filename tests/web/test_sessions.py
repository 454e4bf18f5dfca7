"""Transcripts, what the model was given in them, filters, and the distillation log."""

import json
import shlex

import pytest

from citemem import Host
from tests.web import demo
from tests.web.steps import follow, listed, on_screen, press, press_button, search, texts

# The calls behind these pages are tested on both stores without a browser.
pytestmark = pytest.mark.parametrize("home", ["files"], indirect=True)


@pytest.mark.parametrize(
    ("filler", "said", "query", "marked"),
    [
        ("The dough rests.\n", "I only bake with buckwheat", "buckwheats", "buckwheat"),
        ("面团需要休息。", "我只用荞麦面粉烤面包", "荞麦", "荞麦"),
    ],
)
def test_a_hit_or_a_quote_late_in_a_long_message_is_marked_on_screen(
    memory, visit, filler, said, query, marked
):
    long = filler * (3000 // len(filler))
    demo.say(memory, "chat", 1, *[("assistant", long)] * 12, ("user", f"{long}{said}."))
    demo.distil(memory, "chat", {"name": "flour", "type": "user", "summary": said, "quote": said})
    page = visit(memory, "?kind=message")
    page.goto(f"{page.url}&q={query}")
    follow(page, marked)
    assert texts(page, ".text mark") == [marked]
    assert on_screen(page.locator(".text mark"))
    page = visit(memory, f"entry?id={memory.entries()[0].id}")
    assert on_screen(page.locator(".text mark"))
    follow(page, "Open the session")
    assert texts(page, ".text mark") == [said]
    assert on_screen(page.locator(".text mark"))


def test_a_quote_of_a_message_that_is_gone_marks_no_other(memory, visit):
    demo.say(memory, "chat", 1, ("user", "I keep bees."), ("user", "Order a taxi for me."))
    memory.erase("chat#1")
    assert texts(visit(memory, "session?id=chat&at=1&quote=0-6"), ".text mark") == []


def test_a_session_opens_on_its_messages_after_the_first_have_expired(memory, visit):
    demo.say(memory, "long", 900, *[("user", f"Old {n}.") for n in range(600)])
    memory.log("long", [{"role": "user", "content": f"New {n}."} for n in range(20)])
    memory.with_settings(keep_days=30).search("new")
    page = visit(memory, "sessions")
    follow(page, "New 0.")
    assert texts(page, ".text") == [f"New {n}." for n in range(20)]
    assert "Not shown: 600 messages" in page.text_content("main")
    assert page.locator(".pager").count() == 0


def test_a_long_session_has_ways_to_jump(memory, visit):
    turns = [("tool" if n % 100 == 7 else "user", f"Message {n}.") for n in range(1, 401)]
    demo.say(memory, "long", 1, *turns)
    page = visit(memory, "session?id=long")
    page.get_by_label("Message number").fill("250")
    press(page, "Enter")
    assert texts(page, ".chosen .text") == ["Message 250."]
    assert on_screen(page.locator(".chosen"))
    follow(page, "Previous")
    assert texts(page, ".seq") == [f"#{n}" for n in range(190, 240)]
    follow(page, "Last")
    assert texts(page, ".seq") == [f"#{n}" for n in range(351, 401)]
    page.get_by_label("Said by").select_option("tool")
    search(page, "07 message")
    assert texts(page, ".seq") == ["#107", "#207", "#307"]
    assert texts(page, "#m107 mark") == ["Message", "07"]
    follow(page, "Show it in the conversation")
    assert texts(page, ".chosen .seq") == ["#107"]


def test_sessions_are_filtered_by_name_words_and_days(shop, visit):
    page = visit(shop, "sessions")
    for query, found in [("menu-", ["menu-ideas"]), ("pnpm", ["slow-tests"]), ("zebra", [])]:
        search(page, query)
        assert listed(page) == found
    follow(page, "Clear")
    page.get_by_label("From").fill("2026-10-31")
    page.get_by_label("To", exact=True).fill("2026-11-06")
    press_button(page, "Filter")
    assert listed(page) == ["menu-ideas", "slow-tests"]


def test_memories_are_filtered_by_tags_metadata_dates_and_role(memory, visit):
    tagged = memory.save("Deliver tea early.", tags=["shipping"])
    numbered = memory.save("Deliver tea late.", metadata={"order": 7})
    demo.say(memory, "chat", 400, ("user", "Where is my tea?"), ("assistant", "The tea is late."))
    page = visit(memory)
    assert texts(page, ".rows code") == [numbered.id, tagged.id]

    def filtered(label, value):
        page.get_by_text("Filters").click()
        field = page.get_by_label(label, exact=True)
        field.select_option(value) if label == "Said by" else field.fill(value)
        press_button(page, "Apply")
        found = sorted(listed(page)) or texts(page, "[role=alert]")
        follow(page, "Clear")
        return found

    assert filtered("Tags", "shipping") == [tagged.text]
    assert filtered("Metadata", "order=7") == [numbered.text]
    assert "like channel=email" in filtered("Metadata", "order")[0]
    search(page, "tea")
    assert filtered("Said by", "assistant") == ["The tea is late."]
    assert filtered("To", "2026-01-01") == ["The tea is late.", "Where is my tea?"]
    assert filtered("From", "2026-01-01") == [tagged.text, numbered.text]


def test_a_corrected_sentence_is_struck_out(memory, visit):
    demo.say(memory, "chat", 1, ("user", "I live in Oslo. I keep bees."))
    memory.update(memory.save("Lives in Oslo.", session="chat").id, text="Lives in Bergen.")
    assert texts(visit(memory, "session?id=chat"), "s") == ["I live in Oslo."]


def test_each_turn_shows_what_memory_gave_the_model_but_nothing_forgotten(memory, visit):
    fact = memory.save("Keeps bees.")
    demo.say(memory, "an old chat", 9, ("user", "My sourdough starter is called Gunnar."))
    talk, history = Host(memory).conversation("chat"), []
    for question in ("Hello.", "What is my sourdough starter called?"):
        talk.prepare(history := [*history, {"role": "user", "content": question}])
        history.append({"role": "assistant", "content": "Well."})
    page = visit(memory, "session?id=chat")
    assert "Keeps bees." in page.text_content("#m1 .given")
    assert "Gunnar" in page.text_content("#m3 .given")
    memory.forget(fact.id)
    page.reload()
    assert "bees" not in page.content()
    assert "since forgotten" in page.text_content("#m1 .given")
    follow(page, "Open ~")
    assert texts(page, ".chosen .text") == ["My sourdough starter is called Gunnar."]


@pytest.mark.parametrize("removal", ["erase", "keep_days"])
def test_other_passes_keep_their_details_after_a_removal(shop, visit, removal):
    shop.distill(lambda prompt: "Sorry, I can't.", "slow-tests")
    demo.say(shop, "ancient", 9000, ("user", "I once owned a yacht."))
    if removal == "erase":
        shop.erase_session("ancient")
    else:
        shop.with_settings(keep_days=5000).search("yacht")
    assert shop.messages("ancient") == []
    quoted = texts(visit(shop, "log"), "blockquote")
    assert quoted == ["Sorry, I can't.", "you never need to ask before a rollback"]


def test_a_stuck_session_is_shown_with_how_to_retry_until_it_is_distilled(memory, visit):
    ada = memory.scoped(user="ada", project="my shop")
    demo.say(ada, "-it's stuck", 1, ("user", "I keep bees."))
    for _ in range(2):
        ada.distill(lambda prompt: "Sorry, I can't.")
    page = visit(ada, "log")
    assert "2 failures" in page.text_content(".stuck")
    retry = shlex.split(page.text_content(".stuck code"))
    assert retry[3:] == ["--user=ada", "--project=my shop", "--", "-it's stuck"]
    demo.distil(ada, "-it's stuck")
    page.reload()
    assert page.locator(".stuck").count() == 0


def test_a_refusal_links_to_the_entry_that_it_names(shop, visit):
    demo.say(shop, "later", 1, ("user", "When do we deploy again?"))
    change = {"action": "contradict", "id": demo.NOTE, "summary": "Never deploy."}
    demo.distil(shop, "later", {**change, "quote": "nobody said this"})
    page = visit(shop, "log")
    with page.expect_navigation():
        page.locator("li", has_text="Never deploy.").get_by_role("link").click()
    assert page.text_content("h1") == shop.get(demo.NOTE).heading


def test_a_tidying_pass_leads_to_what_it_merged_away(memory, visit):
    ids = [memory.save(text).id for text in ("Keeps bees in the garden.", "Keeps garden bees.")]
    memory.tidy(lambda prompt: json.dumps({"entries": [{"action": "merge", "ids": ids}]}))
    page = visit(memory, "log")
    follow(page, "Tidying 1")
    with page.expect_navigation():
        page.locator("li", has_text="merged away").get_by_role("link").click()
    press_button(page, "Restore")
    assert sorted(entry.id for entry in memory.entries()) == sorted(ids)
