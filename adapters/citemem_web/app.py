"""Which path is which page, and turning a page into a response."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import nullcontext
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from citemem import Error, Memory, NotFound, StoreError
from citemem.kit import well_formed
from citemem_web import display
from citemem_web.pages import (
    browse,
    editing,
    entry,
    forgetting,
    passes,
    prompt,
    review,
    session,
    sessions,
)
from citemem_web.request import SCOPE, Page, Redirect, Visit, url
from citemem_web.site import Site

Handler = Callable[[Visit], Page | Redirect]
_FIELD_BYTES = 16_000_000
"""Far above the longest body, percent-encoded, so that the core refuses it and the text is kept."""


def _no_such_page(visit: Visit) -> Page:
    raise NotFound("There is no such page.")


_ROUTES: list[tuple[str, str, Handler]] = [
    ("GET", "/", browse.show),
    ("GET", "/entry", entry.show),
    ("GET", "/edit", editing.form),
    ("POST", "/edit", editing.save),
    ("GET", "/publish", editing.publishing),
    ("POST", "/publish", editing.publish),
    ("GET", "/forgetting", forgetting.preview),
    ("POST", "/forget", forgetting.forget),
    ("POST", "/restore", forgetting.restore),
    ("GET", "/review", review.show),
    ("POST", "/accept", review.accept),
    ("GET", "/sessions", sessions.listing),
    ("GET", "/session", session.show),
    ("GET", "/message", session.message),
    ("GET", "/prompt", prompt.show),
    ("POST", "/prompt", prompt.submit),
    ("GET", "/log", passes.show),
    ("GET", "/{other}", _no_such_page),
]


def application(memory: Memory) -> Starlette:
    """Every page is one level deep and links relatively, so none needs to know the token."""
    site, templates = Site(memory), display.templates(memory.settings.timezone)

    def response(page: Page | Redirect, visit: Visit | None) -> Response:
        if isinstance(page, Redirect):
            return RedirectResponse(page.to, 303)
        html = templates.get_template(f"{page.template}.html").render(page.values, visit=visit)
        return HTMLResponse(well_formed(html), page.status)

    def respond(
        handler: Handler, method: str, query: dict[str, str], form: dict[str, str]
    ) -> Response:
        visit = None
        try:
            with site.posting if method == "POST" else nullcontext():
                page = handler(visit := Visit(site, query, form))
            return response(page, visit)
        except Error as error:
            status = {NotFound: 404, StoreError: 503}.get(type(error), 400)
            # A scope that is not there has no way back. Any other must not be left unnoticed.
            is_lost = visit is None and status == 404
            back = None if is_lost else url("./", {name: query.get(name) for name in SCOPE})
            values = {"error": error, "typed": form, "back": back, "opened": memory}
            return response(Page("error", values, status), visit)

    def endpoint(handler: Handler) -> Callable[[Request], Awaitable[Response]]:
        async def answer(request: Request) -> Response:
            async with request.form(max_files=0, max_part_size=_FIELD_BYTES) as sent:
                query, form = _as_typed(request.query_params), _as_typed(sent)
            return await run_in_threadpool(respond, handler, request.method, query, form)

        return answer

    routes = [Route(path, endpoint(handler), methods=[method]) for method, path, handler in _ROUTES]
    static = StaticFiles(directory=Path(__file__).parent / "static")
    return Starlette(routes=[Mount("/static", static), *routes])


def _as_typed(sent: Mapping[str, object]) -> dict[str, str]:
    return {name: str(value).replace("\r\n", "\n") for name, value in sent.items()}
