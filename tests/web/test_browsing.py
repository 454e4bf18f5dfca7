from citemem import Memory
from tests.web import demo
from tests.web.steps import choose, follow, listed, press_button, search, texts


def test_entries_are_listed_by_kind(shop, visit):
    page = visit(shop)
    assert listed(page) == [entry.heading for entry in shop.entries()]
    follow(page, "Lessons 1")
    assert listed(page) == ["Pin the time zone in tests of pickup times"]


def test_search_marks_its_words_and_a_message_opens_in_its_session(shop, visit):
    page = visit(shop)
    search(page, "核桃")
    assert set(texts(page, ".rows mark")) == {"核桃"}
    search(page, "rolling")
    follow(page, "Messages")
    assert texts(page, ".rows mark") == ["rolled"]
    follow(page, "I've rolled back")
    assert texts(page, ".chosen > .text") == [shop.messages("checkout-outage")[-1].text]


def test_an_id_or_part_of_a_word_finds_an_entry(memory, visit):
    fact = memory.save("Keeps marmalade in the cellar.")
    page = visit(memory)
    for query in (fact.id, "rmal"):
        search(page, query)
        assert listed(page) == [fact.text]


def test_users_and_projects_are_browsed_apart(memory, visit):
    ada = memory.scoped(user="ada")
    memory.save("The owner's tea.")
    ada.save("Tea everywhere.")
    for project in ("shop", "all"):
        ada.scoped(project=project).save(f"Tea in {project}.", scope="project")
    page = visit(memory)
    search(page, "tea")
    assert listed(page) == ["The owner's tea."]
    choose(page, "users", "ada")
    assert sorted(listed(page)) == ["Tea everywhere.", "Tea in all.", "Tea in shop."]
    choose(page, "projects", "all")
    search(page, "teas")
    assert sorted(listed(page)) == ["Tea everywhere.", "Tea in all."]
    choose(page, "projects", "No project")
    assert listed(page) == ["Tea everywhere."]


def test_an_entry_opens_beside_its_conversation_with_the_quote_marked(shop, visit):
    page = visit(shop)
    follow(page, "Deploy on Tuesday")
    assert texts(page, ".cited mark") == [demo.QUOTE, "deploy on Thursday evenings"]
    assert "nobody was awake" in "".join(texts(page, ".conversation li:not(.cited)"))
    entry, sources = (page.locator(part).bounding_box() for part in (".entry", ".sources"))
    assert entry["x"] + entry["width"] < sources["x"]
    assert entry["y"] == sources["y"]


def test_revisions_are_shown_as_a_diff(memory, visit):
    fact = memory.save("Prefers pnpm for new projects.", tags=["tooling"])
    memory.update(fact.id, text="Prefers bun for new projects.")
    memory.update(fact.id, tags=["tooling", "pinned"])
    page = visit(memory, f"entry?id={fact.id}")
    assert (texts(page, "del"), texts(page, "ins")) == (["pnpm"], [", pinned", "bun"])


def test_erased_evidence_is_explained(shop, visit):
    shop.erase_session("release-plan")
    page = visit(shop, f"entry?id={demo.NOTE}&of={demo.PROJECT}")
    assert texts(page, ".source .aside") == ["The cited messages were erased."]
    assert texts(page, ".cited mark") == [demo.QUOTE]


def test_a_long_message_is_cut_around_its_quote_until_asked_for(memory, visit):
    said = f"{'🥐 ' * 3000}I only bake with rye flour. {'crumb ' * 3000}End."
    demo.say(memory, "chat", 1, ("user", said))
    note = {"name": "rye", "type": "user", "summary": "Bakes with rye."}
    demo.distil(memory, "chat", {**note, "quote": "I only bake with rye flour"})
    page = visit(memory, "entry?id=rye")
    assert texts(page, ".cited mark") == ["I only bake with rye flour"]
    assert len(texts(page, ".cited .text")[0]) < 2200
    follow(page, "Show the whole message")
    assert texts(page, ".cited .text") == [said]


def test_paging_reaches_everything_once(memory, visit):
    for n in range(60):
        memory.save(f"Recipe number {n}.")
    said = [f"Message {n}." for n in range(120)]
    memory.log("long", [{"role": "user", "content": text} for text in said])

    def read_all(page, selector):
        pages = [texts(page, selector)]
        while page.locator("[rel=next]").count():
            follow(page, "Next")
            pages.append(texts(page, selector))
        assert len(pages) > 1
        return [text for each in pages for text in each]

    page, facts = visit(memory), [entry.text for entry in memory.entries()]
    assert read_all(page, ".heading") == facts
    search(page, "recipe")
    assert sorted(read_all(page, ".heading")) == sorted(facts)
    follow(page, "Sessions")
    follow(page, "120 messages")
    assert read_all(page, ".text") == said
    assert texts(visit(memory, "session?id=long&at=100#m100"), ":target .text") == [said[99]]


def test_the_prompt_is_exactly_the_agents_with_each_budgets_use(shop, home, visit):
    with Memory(home, project=demo.PROJECT, max_recall_bytes=500) as tight:
        page, message = visit(tight, "prompt"), "Can we release checkout\non Thursday?"
        page.get_by_label("The user says").fill(message)
        press_button(page, "Show the prompt")
        made = tight.prompt(message)
    shown = [page.text_content(part) for part in ("#guidance", "#profile", "#recall")]
    assert "\n\n".join(shown) == str(made)
    assert f"{len(made.recall.encode())} of 500 bytes" in texts(page, ".budgets span")
    assert page.locator("meter").count() == 3
    assert page.input_value("#message") == message


def test_the_prompt_never_mixes_projects(shop, memory, visit):
    page = visit(memory, "prompt")
    assert page.text_content("#profile") == memory.prompt().profile
    choose(page, "projects", demo.PROJECT)
    assert page.text_content("#profile") == shop.prompt().profile != memory.prompt().profile


def test_the_log_shows_what_was_kept_refused_and_failed(shop, visit):
    shop.distill(lambda prompt: "Sorry, I can't.", "slow-tests")
    page = visit(shop, "log")
    follow(page, "Failed 1")
    assert texts(page, ".why, blockquote") == ["the reply holds no JSON", "Sorry, I can't."]
    follow(page, "Refused 1")
    assert texts(page, "blockquote") == ["you never need to ask before a rollback"]
    assert texts(page, ".why") == [shop.passes()[1]["refused"][0]["reason"]]
    follow(page, demo.NOTE)
    assert page.text_content("h1") == shop.get(demo.NOTE).heading
    shop.erase(demo.NOTE)
    assert "(since erased)" in visit(shop, "log").text_content("main")


def test_an_entry_shows_its_expiry_and_metadata(memory, client):
    fact = memory.save("Hold deliveries.", expires="2022-03-10", metadata={"channel": "<b>email"})
    page = client(memory).get("entry", params={"id": fact.id}).text
    assert all(part in page for part in (">expired<", "<dt>Expired</dt>", "&lt;b&gt;email"))
