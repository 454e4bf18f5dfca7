"""Which path is which page, and turning a page into a response."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import jinja2
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from citemem import Error, Memory, NotFound, StoreError
from citemem.kit import well_formed
from citemem_web.pages import browse, editing, entry, passes, prompt, sessions
from citemem_web.request import Page, Redirect, Visit

Handler = Callable[[Visit], Page | Redirect]
_HERE = Path(__file__).parent
_FIELD_BYTES = 16_000_000
"""Far above the longest body, percent-encoded, so that the core refuses it and the text is kept."""


def _no_such_page(visit: Visit) -> Page:
    raise NotFound("There is no such page.")


_ROUTES: list[tuple[str, str, Handler]] = [
    ("GET", "/", browse.show),
    ("GET", "/entry", entry.show),
    ("GET", "/edit", editing.form),
    ("POST", "/edit", editing.save),
    ("POST", "/forget", editing.forget),
    ("POST", "/restore", editing.restore),
    ("GET", "/sessions", sessions.listing),
    ("GET", "/session", sessions.show),
    ("GET", "/prompt", prompt.show),
    ("POST", "/prompt", prompt.show),
    ("GET", "/log", passes.show),
    ("GET", "/{other}", _no_such_page),
]


def application(memory: Memory) -> Starlette:
    """Every page is one level deep and links relatively, so none needs to know the token."""
    templates = _templates()

    def respond(handler: Handler, query: dict[str, str], form: dict[str, str]) -> Response:
        visit = None
        try:
            page = handler(visit := Visit(memory, query, form))
        except Error as error:
            status = {NotFound: 404, StoreError: 503}.get(type(error), 400)
            page = Page("error", {"error": error, "typed": form}, status)
        if isinstance(page, Redirect):
            return RedirectResponse(page.to, 303)
        html = templates.get_template(f"{page.template}.html").render(page.values, visit=visit)
        return HTMLResponse(well_formed(html), page.status)

    def endpoint(handler: Handler) -> Callable[[Request], Awaitable[Response]]:
        async def answer(request: Request) -> Response:
            async with request.form(max_files=0, max_part_size=_FIELD_BYTES) as sent:
                form = {name: str(value).replace("\r\n", "\n") for name, value in sent.items()}
            return await run_in_threadpool(respond, handler, dict(request.query_params), form)

        return answer

    routes = [Route(path, endpoint(handler), methods=[method]) for method, path, handler in _ROUTES]
    return Starlette(routes=[Mount("/static", StaticFiles(directory=_HERE / "static")), *routes])


def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"day": _day, "minute": _minute, "counted": _counted}
    templates.filters["number"] = "{:,}".format
    return templates


def _local(time: datetime) -> datetime:
    with suppress(OSError):  # Windows has no local time before 1970
        return time.astimezone()
    return time


def _day(time: datetime) -> str:
    local = _local(time)
    return f"{local.day} {local:%b %Y}"


def _minute(time: datetime) -> str:
    return f"{_day(time)}, {_local(time):%H:%M}"


def _counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"
