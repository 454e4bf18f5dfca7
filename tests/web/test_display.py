"""Keyboard, colour schemes, narrow screens, and stored text that looks like markup."""

import pytest

from citemem import Host, Memory
from tests.web import demo
from tests.web.steps import choose, follow, press, press_button, search

NOTE = f"?id={demo.NOTE}&of={demo.PROJECT}"
PAGES = ["", "?q=release", f"entry{NOTE}", f"edit{NOTE}", "sessions", "session?id=slow-tests"]
PAGES += ["prompt", "log", "nowhere", "review", f"forgetting{NOTE}", "?tags=style&since=2026-01-01"]
MARKUP = """</textarea></pre>"'><u id=planted>{{ 7*7 }}</u> &amp; #?/%41"""

LOWEST_CONTRAST = """() => {
  const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const light = (colour) => channels(colour).slice(0, 3)
    .map((c) => (c /= 255) <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
    .reduce((sum, c, n) => sum + c * [0.2126, 0.7152, 0.0722][n], 0.05);
  const behind = (node) => {
    const colour = getComputedStyle(node).backgroundColor;
    return channels(colour)[3] === 0 ? behind(node.parentElement) : colour;
  };
  return Math.min(...[...document.querySelectorAll("body *")]
    .filter((node) => [...node.childNodes].some((c) => c.nodeType === 3 && c.data.trim()))
    .map((node) => light(getComputedStyle(node).color) / light(behind(node)))
    .map((ratio) => Math.max(ratio, 1 / ratio)));
}"""


@pytest.fixture
def home(folder):
    """How a page looks does not depend on the store."""
    return folder


def tab_to(page, text):
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.innerText").startswith(text):
            assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") != "none"
            return
    pytest.fail(f"Tab never reaches {text!r}")


def test_the_keyboard_alone_finds_edits_forgets_and_restores(shop, visit):
    page = visit(shop, "log")
    press(page, "/")
    page.wait_for_selector("#search:focus")
    page.keyboard.type("packages/jek")
    assert page.input_value("#search") == "packages/jek"
    page.keyboard.press("Escape")
    page.keyboard.press("/")
    page.keyboard.type("installs packages")
    press(page, "Enter")
    for key in "jk":
        page.keyboard.press(key)
    press(page, "Enter")
    press(page, "e")
    page.wait_for_selector("#text:focus")
    page.keyboard.type("Always: ")
    press(page, "Control+Enter")
    assert shop.entries()[0].text == "Always: Installs packages with pnpm."
    for button, forgotten in [("Forget…", 0), (None, 1), ("Restore", 0)]:
        tab_to(page, button) if button else page.wait_for_selector("button.danger:focus")
        press(page, "Enter")
        assert len(shop.forgotten()) == forgotten


def test_the_keyboard_alone_chooses_a_project(shop, visit):
    page = visit(shop)
    tab_to(page, "Project")
    for key, shown in [("Enter", True), ("Escape", False), ("Space", True)]:
        page.keyboard.press(key)
        assert page.get_by_text("No project").is_visible() == shown
    tab_to(page, "No project")
    press(page, "Enter")
    assert "Deploy on Tuesday" not in page.text_content("main")


def test_the_keyboard_alone_follows_a_hit_tries_a_prompt_and_reads_a_refusal(shop, visit):
    page = visit(shop, "?kind=message")
    page.keyboard.press("/")
    page.keyboard.type("nobody was awake")
    press(page, "Enter")
    page.keyboard.press("j")
    press(page, "Enter")
    page.keyboard.press("j")
    assert demo.QUOTE in page.text_content("li:focus")
    page.goto(page.url.partition("#")[0])
    tab_to(page, "Prompt")
    press(page, "Enter")
    page.keyboard.press("/")
    page.keyboard.type("Why do the pickup tests fail?")
    press(page, "Control+Enter")
    assert "Pin the time zone" in page.text_content("#recall")
    for link in ("Distillation", "Refused"):
        tab_to(page, link)
        press(page, "Enter")
    page.keyboard.press("j")
    assert "Roll back without asking" in page.text_content(".pass:focus")


def test_editing_needs_no_javascript(shop, visit):
    page = visit(shop, f"edit{NOTE}", java_script_enabled=False)
    page.get_by_label("Description").fill("Deploy on Mondays.")
    press_button(page, "Save")
    assert shop.get(demo.NOTE).description == "Deploy on Mondays."


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_page_is_legible_in_the_systems_colour_scheme(shop, visit, scheme):
    page = visit(shop, color_scheme=scheme)
    url = page.url
    for path in PAGES:
        page.goto(url + path)
        assert page.evaluate(LOWEST_CONTRAST) >= 4.5, path
    red = page.evaluate(
        "getComputedStyle(document.documentElement).backgroundColor.match(/\\d+/)[0]"
    )
    assert (int(red) < 128) == (scheme == "dark")


def test_no_page_scrolls_sideways_on_a_narrow_screen(shop, visit):
    word = "release" + "w" * 150
    long = shop.scoped(project=word)
    demo.say(long, word, 1, ("user", f"{word} release"))
    long.save(word, tags=[word], session=word, scope="project")
    shop.update(demo.NOTE, text=word, metadata={word: word})
    long.call("memory", {"action": "save", "content": f"Say {word}"})
    long.distill(lambda prompt: word, word)
    Host(long).conversation(word).next_step(word)
    page = visit(long, viewport={"width": 320, "height": 640})
    url = page.url
    for path in [*PAGES, f"session?id={word}", "log?project=all"]:
        page.goto(url + path)
        page.click("#projects summary")
        assert page.evaluate("document.documentElement.scrollWidth") <= 320, path


def test_stored_text_stays_text_on_every_page(folder, visit):
    with Memory(folder) as memory:
        odd = memory.scoped(user=MARKUP, project=MARKUP)
        odd.log(MARKUP, [{"role": "user", "content": MARKUP, "name": MARKUP}])
        odd.distill(lambda prompt: MARKUP)
        demo.distil(odd, MARKUP, {"name": "x", "summary": MARKUP, "quote": f"Unsaid {MARKUP}"})
        odd.save(MARKUP, tags=[MARKUP], session=MARKUP, scope="project")
        lesson = odd.record(MARKUP, "Plain.", [MARKUP], session=MARKUP, scope="project")
        odd.update(lesson.id, text=MARKUP)
        odd.log(
            MARKUP, [{"role": "tool", "content": f"Say {MARKUP}", "metadata": {MARKUP: MARKUP}}]
        )
        odd.call("memory", {"action": "save", "content": f"Say {MARKUP}"}, session=MARKUP)
        Host(odd).conversation(MARKUP).next_step(MARKUP)
        page = visit(memory)

        def check():
            assert page.locator("#planted, u").count() == 0
            assert MARKUP in page.text_content("main")

        choose(page, "users", MARKUP)
        choose(page, "projects", MARKUP)
        check()
        search(page, MARKUP)
        check()
        assert page.input_value("#search") == MARKUP
        for links in (
            ["Lessons", "citation"],
            ["Open the session"],
            ["Sessions"],
            ["Distillation"],
            ["Review"],
            ["What rejecting hides"],
        ):
            for link in links:
                follow(page, link)
            check()
        follow(page, "Prompt")
        page.fill("#message", MARKUP)
        press_button(page, "Show the prompt")
        check()
        for link in ("Memories", "Lessons", "citation", "Edit"):
            follow(page, link)
        assert page.input_value("#title") == page.input_value("#text") == MARKUP
        page.fill("#title", "Renamed")
        press_button(page, "Save")
        check()
        assert odd.get(lesson.id).title == "Renamed"
