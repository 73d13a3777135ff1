"""Lets only the studio's own user in. `Guard` wraps the whole application, sockets included.

The printed address holds a random token, which a browser exchanges for a cookie. A browser sends
that cookie from pages on every other port of this machine too, so the Origin and Sec-Fetch-Site
headers are checked as well. Checking Host stops a site that points its own name at this machine.
"""

import html
import secrets
from collections.abc import Awaitable, Callable, Iterator, MutableMapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import parse_qsl, urlencode

from gsruntime.studio.drafts import state_folder

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Message, Receive, Send], Awaitable[None]]

# NiceGUI needs inline scripts, and Vue compiles its templates with eval.
_POLICY = (
    "default-src 'none'; script-src 'self' 'unsafe-inline' 'unsafe-eval'; "
    "style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; font-src 'self' data:; "
    "connect-src 'self' ws://{host}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "x-frame-options": "DENY",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
}
_REFUSAL = "To use the studio, open the address that gsr studio printed, with its token."


class Guard:
    """`url` is the address to print. Set `app` at any time before the first request."""

    def __init__(self, app: App | None, port: int) -> None:
        self.app = app
        self._token, self._secret = secrets.token_urlsafe(32), secrets.token_urlsafe(32)
        self._cookie = f"gsr_studio_{port}"
        self._hosts = [name + (f":{port}" * (port != 80)) for name in ("127.0.0.1", "localhost")]
        self.url = f"http://127.0.0.1:{port}/?token={self._token}"

    @contextmanager
    def opening_page(self) -> Iterator[str]:
        """The address of a private file that leads to `url`, to give to a browser.

        Other users of the machine can read a browser's command line, so `url` must stay off it.
        """
        with TemporaryDirectory(dir=state_folder()) as folder:
            file = Path(folder, "open.html")
            file.touch(0o600)
            file.write_text(_page_leading_to(self.url), "utf-8")
            yield file.as_uri()

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        assert self.app
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        hosts = _header(scope, "host")
        is_own_host = len(hosts) == 1 and hosts[0] in self._hosts
        host = hosts[0] if is_own_host else self._hosts[0]
        send = _with_headers(
            send, _HEADERS | {"content-security-policy": _POLICY.format(host=host)}
        )
        if not is_own_host or _header(scope, "origin") not in ([], [f"http://{host}"]):
            return await _refuse(scope, send)
        query = parse_qsl(scope["query_string"].decode("latin-1"), keep_blank_values=True)
        has_token = any(name == "token" and _same(x, self._token) for name, x in query)
        if has_token and scope.get("method") == "GET" and scope["path"] == "/":
            return await self._exchange(scope, send, [x for x in query if x[0] != "token"])
        if not self._has_cookie(scope) or not _is_from_own_page(scope):
            return await _refuse(scope, send)
        if scope.get("method") == "GET" and scope["path"] == "/" and "token" in dict(query):
            return await self._exchange(scope, send, [x for x in query if x[0] != "token"])
        await self.app(scope, receive, send)

    def _has_cookie(self, scope: Message) -> bool:
        pairs = (x.strip().partition("=") for x in ";".join(_header(scope, "cookie")).split(";"))
        return any(name == self._cookie and _same(x, self._secret) for name, _, x in pairs)

    async def _exchange(self, scope: Message, send: Send, query: list[tuple[str, str]]) -> None:
        address = f"/?{urlencode(query)}" if query else "/"
        cookie = f"{self._cookie}={self._secret}; Path=/; HttpOnly; SameSite=Strict"
        if _is_from_own_page(scope):
            await _respond(send, 303, "", {"set-cookie": cookie, "location": address})
        else:
            # A redirect would still count as coming from the other site, and so lack the cookie.
            await _respond(send, 200, _page_leading_to(address), {"set-cookie": cookie})


def _header(scope: Message, name: str) -> list[str]:
    return [value.decode("latin-1") for key, value in scope["headers"] if key == name.encode()]


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def _is_from_own_page(scope: Message) -> bool:
    """True also for an address that the user typed, and for a client that is no browser."""
    return _header(scope, "sec-fetch-site") in ([], ["none"], ["same-origin"])


def _page_leading_to(address: str) -> str:
    address = html.escape(address)
    return (
        '<!doctype html><meta charset="utf-8"><title>GS studio</title>'
        f'<link rel="icon" href="data:,"><meta http-equiv="refresh" content="0;url={address}">'
        f'<a href="{address}">Open the studio</a>'
    )


def _encoded(headers: dict[str, str]) -> list[tuple[bytes, bytes]]:
    return [(name.encode(), value.encode()) for name, value in headers.items()]


def _with_headers(send: Send, headers: dict[str, str]) -> Send:
    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            message = {**message, "headers": [*message.get("headers", ()), *_encoded(headers)]}
        await send(message)

    return sending


async def _refuse(scope: Message, send: Send) -> None:
    if scope["type"] == "websocket":
        await send({"type": "websocket.close", "code": 1008})
    else:
        await _respond(send, 403, _REFUSAL, {})


async def _respond(send: Send, status: int, body: str, headers: dict[str, str]) -> None:
    headers = headers | {"content-type": "text/html; charset=utf-8", "cache-control": "no-store"}
    await send({"type": "http.response.start", "status": status, "headers": _encoded(headers)})
    await send({"type": "http.response.body", "body": body.encode()})
