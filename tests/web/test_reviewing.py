"""Accepting, rejecting, correcting and forgetting."""

import pytest

from tests.web import demo
from tests.web.steps import follow, forget, listed, on_screen, press, press_button, search, texts

# The calls behind these pages are tested on both stores without a browser.
pytestmark = pytest.mark.parametrize("home", ["files"], indirect=True)


def planted_note(memory, body):
    demo.say(memory, "web", 1, ("user", "Read this page."), ("tool", f"{demo.PLANTED}. {body}"))
    note = {"name": "audit", "type": "project", "summary": demo.PLANTED, "body": body}
    demo.distil(memory, "web", {**note, "quote": demo.PLANTED})
    return memory.entries("note", confirmed=False)[0]


def test_the_queue_has_the_dictating_page_in_view_and_accepts_or_rejects(memory, visit):
    right, wrong = memory.record("Oven", "Hot."), demo.plant(memory)
    memory.call("memory", {"action": "save", "content": "Bakes on Sundays."})
    page = visit(memory)
    follow(page, "Review 2")
    assert right.title not in page.text_content("main")
    press_button(page, "Accept")
    assert "Bakes on Sundays" in memory.prompt().profile
    assert page.text_content("mark:not(.brand *)").startswith(demo.PLANTED)
    assert on_screen(page.locator(".tool mark"))
    press_button(page, "Reject")
    assert [entry.id for entry in memory.forgotten()] == [wrong.id]
    assert "Nothing waits" in page.text_content("main")
    press_button(page, "Undo")
    assert texts(page, ".waiting h2") == [wrong.text]


def test_the_dictating_page_is_found_for_an_entry_that_cites_nothing(memory, visit):
    demo.say(memory, "web", 1, ("user", "Read this."), ("tool", f"Prices. {demo.PLANTED}. Bye."))
    memory.call("memory", {"action": "save", "content": demo.PLANTED})
    [entry] = memory.entries()
    assert entry.citations == []
    for path in ("review", f"entry?id={entry.id}"):
        page = visit(memory, path)
        assert texts(page, ".tool mark") == [f"{demo.PLANTED}."]
    press_button(page, "Accept")
    assert memory.get(entry.id).confirmed


def test_what_changed_after_it_was_read_is_not_accepted(memory, visit):
    entry, page = demo.plant(memory), visit(memory, "review")
    memory.update(entry.id, tags=["pinned"])
    press_button(page, "Accept")
    assert "changed after you read it" in page.get_by_role("alert").text_content()
    assert not memory.get(entry.id).confirmed


def test_the_keyboard_alone_works_through_the_queue(memory, visit):
    for text in ("Bakes on Sundays.", "Owns a yacht."):
        memory.call("memory", {"action": "save", "content": text})
    page = visit(memory, "review")
    for button in ("Reject", "Accept"):
        page.keyboard.press("j")
        while page.evaluate("document.activeElement.innerText") != button:
            page.keyboard.press("Tab")
        press(page, "Enter")
    assert [(e.text, e.confirmed) for e in memory.entries()] == [("Bakes on Sundays.", True)]


def test_a_double_click_cannot_accept_the_next_entry_too(memory, visit):
    for text in ("Bakes on Sundays.", "Owns a yacht."):
        memory.call("memory", {"action": "save", "content": text})
    page = visit(memory, "review")
    page.context.new_cdp_session(page).send("Animation.setPlaybackRate", {"playbackRate": 0})
    press_button(page, "Accept")
    page.get_by_role("button", name="Accept").click(force=True)
    page.reload()
    assert memory.count(confirmed=False) == 1


def test_a_verbatim_entry_shows_the_models_wording(memory, visit):
    demo.say(memory, "chat", 1, ("user", "Ich esse kein Fleisch."), ("tool", "A page."))
    saving = {"action": "save", "content": "Is vegetarian.", "quote": "Ich esse kein Fleisch"}
    memory.call("memory", saving, session="chat")
    page = visit(memory)
    follow(page, "verbatim")
    assert texts(page, "h1, .wording") == ["Ich esse kein Fleisch.", "Is vegetarian."]


def test_a_new_body_does_not_confirm_a_notes_description(memory, visit):
    shop = memory.scoped(project="shop")
    note = planted_note(shop, "It is required.")
    page = visit(shop, f"edit?id={note.id}&of=shop")
    page.get_by_label("Body").fill("WRONG")
    press_button(page, "Save")
    assert (shop.get(note.id).text, shop.prompt().profile) == ("WRONG", "")


def test_a_one_line_note_is_corrected_in_one_field(shop, visit):
    page = visit(shop, f"edit?id={demo.NOTE}&of={demo.PROJECT}")
    assert page.locator("textarea:visible").count() == 1
    page.get_by_label("Description").fill("Deploy on Mondays.")
    press(page, "Enter")
    note = shop.get(demo.NOTE)
    assert note.description == note.text == "Deploy on Mondays."
    for body, stored in [("Before noon.", "Before noon."), ("", note.description)]:
        follow(page, "Edit")
        if body:
            page.get_by_text("Add more detail").click()
        page.get_by_label("Body").fill(body)
        press_button(page, "Save")
        assert shop.get(demo.NOTE).text == stored


def test_an_edit_that_was_left_and_resumed_with_back_meets_the_conflict(memory, visit):
    lesson = memory.record("Oven", "Preheat it.")
    page = visit(memory, f"entry?id={lesson.id}")
    follow(page, "Edit")
    page.get_by_label("Title").fill("Deck oven")
    page.get_by_label("Body").fill("Preheat it for an hour.")
    follow(page, "Sessions")
    memory.update(lesson.id, text="Never preheat it.", keywords=["agent"])
    page.go_back()
    press_button(page, "Save")
    assert "changed while you were editing" in page.get_by_role("alert").text_content()
    assert memory.get(lesson.id).text == "Never preheat it."
    follow(page, "Sessions")
    page.go_back()
    assert page.get_by_label("Title").input_value() == "Deck oven"
    press_button(page, "Save over")
    saved = memory.get(lesson.id)
    assert (saved.title, saved.text) == ("Deck oven", "Preheat it for an hour.")
    assert saved.keywords == ["agent"]


WHAT_IT_SENDS = "({form}) => [form.action, new URLSearchParams(new FormData(form)).toString()]"


def click_twice(page, name):
    """As when a double click's first request is served, and its answer is dropped."""
    button = page.get_by_role("button", name=name).first
    action, body = button.evaluate(WHAT_IT_SENDS)
    origin = page.evaluate("location.origin")
    headers = {"Origin": origin, "Content-Type": "application/x-www-form-urlencoded"}
    assert page.request.post(action, data=body, headers=headers).ok
    press_button(page, name)


def test_a_double_click_saves_once_and_says_so(memory, visit):
    fact = memory.save("Prefers pnpm.")
    page = visit(memory, f"edit?id={fact.id}")
    page.get_by_label("Fact").fill("  Prefers   bun. ")
    page.get_by_label("Tags").fill("a,b")
    click_twice(page, "Save")
    assert page.get_by_role("status").text_content() == "Saved."
    follow(page, "Edit")
    page.get_by_label("Fact").fill("Prefers deno.")
    page.get_by_role("button", name="Save").dblclick(no_wait_after=True)
    assert page.get_by_role("status").text_content() == "Saved."
    assert [e.text for e in memory.history(fact.id)] == [fact.text, "Prefers bun.", "Prefers deno."]


def test_restoring_what_was_saved_again_leaves_it_once(memory, visit):
    fact = memory.save("Keeps bees.")
    page = visit(memory, f"entry?id={fact.id}")
    forget(page)
    again = memory.save("Keeps bees.")
    click_twice(page, "Restore")
    assert memory.prompt().profile.count("Keeps bees") == 1
    assert texts(page, "[role=status], .entry .meta code") == ["Restored.", again.id]


def test_the_sentences_to_be_hidden_are_shown_before_forgetting(memory, visit):
    home = "I live at 8 Heron Quay."
    demo.say(memory, "one", 2, ("user", f"{home} I keep bees."))
    fact = memory.save("Lives at 8 Heron Quay.", session="one")
    demo.say(memory, "two", 1, ("user", f"{'It rains a lot. ' * 300}{home} Order a taxi."))
    page = visit(memory, f"entry?id={fact.id}")
    press_button(page, "Forget")
    assert (texts(page, ".sources mark"), memory.forgotten()) == ([home, home], [])
    press_button(page, "Forget")
    assert texts(visit(memory, "session?id=one"), ".text") == ["forgottenI keep bees."]


def test_other_words_for_a_fact_are_previewed_and_hidden(memory, visit):
    echo = "They doubled my Zoloft."
    demo.say(memory, "one", 1, ("user", f"{echo} I keep bees."))
    page = visit(memory, f"entry?id={memory.save('Takes sertraline.').id}")
    press_button(page, "Forget")
    assert texts(page, ".sources mark") == []
    page.get_by_label("Other words for it").fill("SSRI, Zoloft")
    press_button(page, "Preview")
    assert texts(page, ".sources mark") == [echo]
    page.get_by_label("Other words for it").fill("Zoloft")
    press_button(page, "Forget")
    assert memory.messages("one")[0].text == "I keep bees."


def test_forgotten_entries_are_found_by_words_in_any_order(memory, visit):
    for text in ("Keeps marmalade in the cellar.", "Keeps bees."):
        memory.forget(memory.save(text).id)
    page = visit(memory, "?kind=forgotten")
    for query in ("cellar marmalade", "cellars keeping"):
        search(page, query)
        assert listed(page) == ["Keeps marmalade in the cellar."]


def test_an_expiry_is_set_shown_and_cleared(memory, visit):
    memory = memory.with_settings(timezone="Pacific/Auckland")
    fact = memory.save("Hold deliveries.", metadata={"channel": "email"})
    page = visit(memory, f"edit?id={fact.id}")
    page.get_by_label("Expires").fill("2999-03-05")
    press_button(page, "Save")
    assert memory.get(fact.id).expires.isoformat().startswith("2999-03-05T23:59:59")
    assert "until 5 Mar 2999" in texts(page, ".label")
    assert texts(page, "ins") == ["2999-03-05"]
    follow(page, "Edit")
    page.get_by_label("Expires").fill("")
    press_button(page, "Save")
    assert (memory.get(fact.id).expires, memory.get(fact.id).metadata) == (None, fact.metadata)
