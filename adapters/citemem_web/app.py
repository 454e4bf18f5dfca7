"""Which path is which page, and turning a page into a response."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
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
from citemem_web.site import Recent, Site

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
]


def application(memory: Memory) -> Starlette:
    """Every page is one level deep and links relatively, so none needs to know the token."""
    site, templates = Site(memory), display.templates(memory.settings.timezone)

    def respond(handler: Handler, query: dict[str, str], form: dict[str, str]) -> Response:
        visit = None
        try:
            page = handler(visit := Visit(site, query, form))
        except Error as error:
            page = _error_page(error, memory, visit, query, form)
        if isinstance(page, Redirect):
            return RedirectResponse(page.to, 303)
        html = templates.get_template(f"{page.template}.html").render(page.values, visit=visit)
        return HTMLResponse(well_formed(html), page.status)

    def endpoint(handler: Handler) -> Callable[[Request], Awaitable[Response]]:
        async def answer(request: Request) -> Response:
            async with request.form(max_files=0, max_part_size=_FIELD_BYTES) as sent:
                query, form = _as_typed(request.query_params), _as_typed(sent)
            if request.method != "POST":
                return await run_in_threadpool(respond, handler, query, form)
            async with posting:
                response = await run_in_threadpool(respond, handler, query, form)
            if response.status_code == 303 or request.headers.get("sec-fetch-mode") != "navigate":
                return response
            # A browser cannot go Back to the answer to a form, and a refusal holds what was typed.
            return RedirectResponse(url("refused", {"key": refusals.keep(response)}), 303)

        return answer

    async def refused(request: Request) -> Response:
        kept = refusals.get(request.query_params.get("key", ""))
        return HTMLResponse(kept.body, kept.status_code) if kept else await elsewhere(request)

    # Forms are taken one at a time, so that a second click finds the first one's work done.
    posting, refusals, elsewhere = asyncio.Lock(), Recent[Response](), endpoint(_no_such_page)
    return Starlette(
        routes=[
            Mount("/static", StaticFiles(directory=Path(__file__).parent / "static")),
            *(Route(path, endpoint(page), methods=[method]) for method, path, page in _ROUTES),
            Route("/refused", refused),
            Route("/{other}", elsewhere),
        ]
    )


def _error_page(
    error: Error, opened: Memory, visit: Visit | None, query: Mapping[str, str], form: object
) -> Page:
    status = {NotFound: 404, StoreError: 503}.get(type(error), 400)
    scope_is_unknown = visit is None and status == 404
    back = None if scope_is_unknown else url("./", {name: query.get(name) for name in SCOPE})
    return Page("error", {"error": error, "typed": form, "back": back, "opened": opened}, status)


def _as_typed(sent: Mapping[str, object]) -> dict[str, str]:
    return {name: str(value).replace("\r\n", "\n") for name, value in sent.items()}
