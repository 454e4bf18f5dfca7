"""What a person does in a tab. Each step returns once the next page has loaded."""


def follow(page, name, role="link"):
    with page.expect_navigation():
        page.get_by_role(role, name=name).first.click()


def press_button(page, name):
    follow(page, name, "button")


def forget(page):
    """From an entry's page, by way of the page that says what will be hidden."""
    press_button(page, "Forget…")
    press_button(page, "Forget")


def on_screen(locator):
    box, screen = locator.bounding_box(), locator.page.viewport_size
    return box["y"] >= 0 and box["y"] + box["height"] <= screen["height"]


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def search(page, query):
    page.get_by_role("searchbox").fill(query)
    press(page, "Enter")


def choose(page, menu, name):
    page.click(f"#{menu} summary")
    with page.expect_navigation():
        page.locator(f"#{menu}").get_by_role("link", name=name, exact=True).click()


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def listed(page):
    return texts(page, ".rows .heading, .rows .excerpt")
