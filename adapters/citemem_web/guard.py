"""Who may use the viewer, and what its pages may do.

The token is the first part of every path. A cookie would not do: browsers send it to every port
of a host, so any other local server would be handed it.
"""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # With "no-referrer", browsers would also blank the Origin of our own forms.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, app: ASGIApp, port: int) -> None:
        self.token = secrets.token_urlsafe(24)
        self._app, self._invitation = app, ""
        suffix = "" if port == 80 else f":{port}"
        self._hosts = (f"127.0.0.1{suffix}", f"localhost{suffix}")

    def invite(self) -> str:
        """A stand-in for the token, which leads to it once."""
        self._invitation = secrets.token_urlsafe(24)
        return self._invitation

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._answer(scope)
        await answer({**scope, "root_path": f"/{self.token}"}, receive, send_with_headers)

    def _answer(self, scope: Scope) -> ASGIApp:
        headers = Headers(scope=scope)
        host, origin = headers.get("host"), headers.get("origin")
        if host not in self._hosts:
            return _refusal(f"The viewer answers only as {' or '.join(self._hosts)}.")
        if origin != f"http://{host}" and (origin or scope["method"] not in ("GET", "HEAD")):
            return _refusal("This request did not come from one of the viewer's own pages.")
        given, slash, _ = scope["path"][1:].partition("/")
        if self._invitation and _same(given, self._invitation):
            self._invitation = ""
            return RedirectResponse(f"/{self.token}/", 303)
        if not scope["path"].startswith("/") or not _same(given, self.token):
            return _refusal("Open the whole URL that `citemem ui` printed. It is new on each run.")
        return self._app if slash else RedirectResponse(f"/{self.token}/", 303)


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())


def _refusal(why: str) -> ASGIApp:
    return PlainTextResponse(why, 403)
