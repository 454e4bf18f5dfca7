"""The viewer stays with the user and project that were chosen, or says that it cannot."""

from tests.web import demo
from tests.web.steps import choose, follow, forget, listed, press_button, search, texts


def test_a_session_shows_only_the_chosen_projects_messages(memory, visit):
    for name in ("shop", "blog"):
        demo.say(memory.scoped(project=name), "chat-1", 1, ("user", f"About the {name}."))
    page = visit(memory, "session?id=chat-1")
    assert texts(page, ".conversation .meta bdi") == ["shop", "blog"]
    follow(page, "Sessions")
    follow(page, "About the blog")
    assert texts(page, ".text") == ["About the blog."]
    choose(page, "projects", "shop")
    follow(page, "chat-1")
    assert texts(page, ".text") == ["About the shop."]
    page.goto(page.url.replace("&of=shop", ""))
    assert texts(page, ".text") == ["About the shop."]


def test_a_project_stays_chosen_after_its_last_entry_is_forgotten(memory, visit):
    for name in ("shop", "blog"):
        memory.scoped(project=name).save(f"The {name} is green.", scope="project")
    page = visit(memory)
    choose(page, "projects", "shop")
    follow(page, "The shop is green")
    forget(page)
    page.reload()
    follow(page, "Memories")
    assert (listed(page), texts(page, "#projects summary bdi")) == ([], ["shop"])
    assert "no current entries" in page.get_by_role("note").text_content()
    follow(page, "Forgotten")
    assert listed(page) == ["The shop is green."]


def test_a_misspelt_project_or_user_gets_a_notice(shop, visit):
    page = visit(shop.scoped(project="bakery-ordres"))
    assert "bakery-ordres" in page.get_by_role("note").text_content()
    assert "Deploy on Tuesday" not in page.text_content("main")
    follow(page, "See every project")
    assert "Deploy on Tuesday" in page.text_content("main")
    assert "user adda" in visit(shop.scoped(user="adda")).get_by_role("note").text_content()


def test_an_error_page_leads_back_to_the_same_scope_or_names_the_other(memory, visit):
    memory.save("The owner's tea.")
    ada = memory.scoped(user="ada", project="shop")
    fact = ada.save("Ada's tea.", scope="project")
    page = visit(memory)
    choose(page, "users", "ada")
    choose(page, "projects", "shop")
    ada.erase_user()
    follow(page, fact.text)
    follow(page, "Back to the memories")
    assert (listed(page), texts(page, ".menu summary bdi")) == ([], ["ada", "shop"])
    for unknown in ("?user=0123", "?project=0123", "?space=nowhere"):
        page = visit(memory, unknown)
        assert "There is no" in page.get_by_role("alert").text_content()
        assert texts(page, "main a") == ["Open the memory of the store’s owner instead"]


def test_the_prompts_message_outlasts_another_project_and_back(shop, memory, visit):
    page, message = visit(memory, "prompt"), "When do we deploy?\n什么时候？"
    page.fill("#message", message)
    press_button(page, "Show the prompt")
    choose(page, "projects", demo.PROJECT)
    assert page.input_value("#message") == message
    assert page.text_content("#recall") == shop.prompt(message).recall
    follow(page, "Sessions")
    for _ in range(2):
        page.go_back()
        assert page.input_value("#message") == message
    assert "deploy" not in page.url


def test_repositories_of_one_long_owner_are_told_apart(memory, visit):
    owner = "example.test/the-very-long-name-of-one-organisation-with-many-repositories"
    names = {
        f"{owner}/shop": "shop",
        f"{owner}/blog": f"{owner[13:]}/blog",
        "x.test/a/blog": "a/blog",
    }
    for name in names:
        memory.scoped(project=name).save(f"In {name}.", scope="project")
    page = visit(memory, viewport={"width": 320, "height": 640})
    for name, shown in names.items():
        choose(page, "projects", name)
        label = page.locator("#projects summary bdi")
        assert label.text_content() == shown
        assert label.evaluate("node => node.scrollWidth <= node.clientWidth")


def test_an_entry_is_published_found_by_others_and_changed_only_in_its_space(memory, visit):
    memory = memory.with_settings(shared=["support"])
    ada, support = memory.scoped(user="ada"), memory.space("support")
    ada.record("Amber router light", "Ada held the reset button.")
    memory.scoped(user="bob").save("Likes tea.")
    page = visit(memory)
    choose(page, "users", "ada")
    follow(page, "Amber router light")
    follow(page, "Publish")
    page.get_by_label("Body").fill("Hold the reset button.")
    press_button(page, "Publish")
    assert [(e.id, e.text) for e in support.entries()] == [
        ("support/memory-1", "Hold the reset button.")
    ]
    choose(page, "users", "bob")
    search(page, "router")
    follow(page, "support/memory-1")
    assert page.locator("main button, #edit").count() == 0
    follow(page, "Open it in support")
    follow(page, "Edit")
    page.get_by_label("Title").fill("Orange router light")
    press_button(page, "Save")
    assert support.get("memory-1").title == "Orange router light"
    forget(page)
    assert (support.entries(), len(ada.entries())) == ([], 1)
    press_button(page, "Restore")
    page = visit(support)
    assert listed(page) == ["Orange router light"]
    assert texts(page, ".menu summary bdi") == ["support"]


def test_an_unconfirmed_entry_is_published_only_in_a_persons_words(memory, visit):
    memory = memory.with_settings(shared=["support"])
    page = visit(memory, f"publish?id={demo.plant(memory).id}")
    press_button(page, "Publish")
    assert "unconfirmed" in page.get_by_role("alert").text_content()
    page.get_by_label("Fact").fill("Orders are audited.")
    press_button(page, "Publish")
    assert [each.text for each in memory.space("support").entries()] == ["Orders are audited."]
