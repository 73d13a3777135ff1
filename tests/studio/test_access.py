"""The guards of a real `gsr studio`, tried with a plain client and with Chromium."""

import http.client
import os
import re
import stat
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest

SOCKET = "/_nicegui_ws/socket.io/?EIO=4&transport=websocket"
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",
}
OPEN_SOCKET = """url => new Promise(done => {
    const socket = new WebSocket(url);
    socket.onopen = () => done(true);
    socket.onerror = () => done(false);
})"""


@pytest.fixture(scope="module")
def shared(start_module_studio):
    return start_module_studio({"a.gs": "return 1d6;"})


@pytest.fixture
def studio(shared):
    yield shared
    shared.close_pages()


@pytest.fixture
def tab(studio):
    """A page that has not been given the token."""
    studio.contexts.append(context := studio.browser.new_context())
    context.set_default_timeout(60_000)
    return context.new_page()


@pytest.fixture
def other_port():
    """Another server on this machine, which gives an empty page."""

    class Empty(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            asked.append(self.path)

    asked = []
    with ThreadingHTTPServer(("127.0.0.1", 0), Empty) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def get(studio, path, headers=()):
    connection = http.client.HTTPConnection("127.0.0.1", studio.port, timeout=60)
    connection.request("GET", path, headers=dict(headers))
    response = connection.getresponse()
    response.body = b"" if response.status == 101 else response.read()
    connection.close()
    return response


def cookie(studio):
    given = get(studio, studio.url.removeprefix(studio.origin)).getheader("set-cookie")
    return {"Cookie": given.partition(";")[0]}


def test_the_token_becomes_a_cookie_and_leaves_the_address(studio):
    response = get(studio, studio.url.removeprefix(studio.origin) + "&file=a.gs")
    assert (response.status, response.getheader("location")) == (303, "/?file=a.gs")
    pattern = rf"gsr_studio_{studio.port}=[\w-]{{43}}; Path=/; HttpOnly; SameSite=Strict"
    assert re.fullmatch(pattern, response.getheader("set-cookie"))


def test_every_route_needs_the_cookie_and_its_own_host_and_origin(studio):
    own = cookie(studio)
    static = re.search(r'"(/_nicegui/[^"]+\.js)"', get(studio, "/", own).body.decode())[1]
    refused = [
        {},
        {"Cookie": f"gsr_studio_{studio.port}=wrong\xe9"},
        own | {"Host": f"game.example:{studio.port}"},
        own | {"Host": "127.0.0.1:1"},
        own | {"Origin": "http://game.example"},
        own | {"Origin": "http://127.0.0.1:1"},
        own | {"Origin": "null"},
        own | {"Sec-Fetch-Site": "same-site"},
    ]
    for path, extra, status in [("/", {}, 200), (static, {}, 200), (SOCKET, UPGRADE, 101)]:
        assert get(studio, path, own | extra | {"Origin": studio.origin}).status == status
        assert {get(studio, path, each | extra).status for each in refused} == {403}
    assert {get(studio, f"/?token={x}").status for x in ("", "wrong", "%ff%00")} == {403}


def test_no_route_serves_a_file_by_its_path(studio):
    own = cookie(studio)
    static = re.search(r'"(/_nicegui/[^"]+/static)/', get(studio, "/", own).body.decode())[1]
    file = studio.folder / "a.gs"
    for path in ("/a.gs", f"{static}/{'../' * 20}{file}", f"{static}/{'%2e%2e/' * 20}{file}"):
        assert get(studio, path, own).status == 404


def test_a_browser_gets_in_from_a_private_file(studio, tab, tmp_path, monkeypatch):
    from gsruntime.studio.access import Guard

    assert tab.goto(studio.origin).status == 403
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    guard = Guard(None, studio.port)
    guard.url = studio.url
    with guard.opening_page() as address:
        file = Path(url2pathname(urlsplit(address).path))
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        tab.goto(address, wait_until="commit")
        tab.wait_for_selector(".studio[data-ready]")
    assert not file.exists()
    assert "token" not in tab.url
    assert "gsr_studio" not in tab.evaluate("document.cookie")
    assert tab.reload().status == 200


def test_a_page_on_another_port_gets_nothing_and_is_sent_nothing(studio, tab, other_port):
    other, asked = other_port
    socket = f"ws://127.0.0.1:{studio.port}{SOCKET}"
    tab.goto(studio.url)
    assert tab.evaluate(OPEN_SOCKET, socket)
    fetch = "url => fetch(url, {mode: 'no-cors'}).then(() => true, () => false)"
    assert not tab.evaluate(fetch, other)
    assert not asked
    tab.goto(other)
    assert not tab.evaluate(OPEN_SOCKET, socket)
    with tab.expect_event("requestfailed"):
        tab.set_content(f'<iframe src="{studio.origin}"></iframe>')


def test_an_address_cannot_open_a_file_outside(studio, tmp_path):
    from playwright.sync_api import expect

    (secret := tmp_path / "secret.gs").write_text("hidden words")
    (studio.folder / "link.gs").symlink_to(secret)
    for name in ("link.gs", os.path.relpath(secret, studio.folder)):
        page = studio.open(file=name)
        expect(page.get_by_text("is not in this folder").first).to_be_visible()
        assert "hidden words" not in page.content()
        studio.close_pages()
