"""Follows docs/running/tutorial.md from the top, with a real server and a socket for each player.

A block with a file's name is saved, except that a world file is added to. A `gsr serve` line
restarts the server. In a `session` block, the named player types the lines that start with `>`,
and must read exactly the other lines.
"""

import itertools
import re
import shlex
import signal
from pathlib import Path

from tests.arena import Server
from tests.databases import need_module

PAGE = (Path(__file__).parents[2] / "docs/running/tutorial.md").read_text(encoding="utf-8")
PASSWORDS = {"Ada": "open sesame", "Bram": "swordfish"}
MARKERS = itertools.count()
RUN_ID = r"\b[0-9a-f]{12}\b"
# The parts of a line that depend on the dice or the clock.
VARYING = [
    RUN_ID,
    r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d",
    r"(?:hits|lands a mighty blow on)",
    r"(?<= Rat)(?:'s shield)? for ",
    r"\d+ damage",
    r"(?:(?<=Ada \()|(?<=Bram \())\d+",
]


def pattern_of(line):
    pattern, start = "", 0
    for found in re.finditer("|".join(f"({each})" for each in VARYING), line):
        pattern += re.escape(line[start : found.start()]) + VARYING[found.lastindex - 1]
        start = found.end()
    return pattern + re.escape(line[start:])


def skip_to_the_present(client):
    """Pass over what a window has shown while the tutorial looked at the other one."""
    marker = f"Marker {next(MARKERS)}"
    client.ask(f"say {marker}", marker + r"\r\n")


def follow(session, client, real_ids):
    for line in session.splitlines():
        if line.startswith("> "):
            client.send(re.sub(RUN_ID, lambda shown: real_ids[shown[0]], line[2:]))
            continue
        read = ""
        # A marker that the other player said is not part of the tutorial.
        while not read or ": Marker " in read:
            read = client.expect(r"(.*?) *\r\n")[1]
        assert re.fullmatch(pattern_of(line), read), f"shown {line!r}, but read {read!r}"
        real_ids.update(zip(re.findall(RUN_ID, line), re.findall(RUN_ID, read), strict=False))


def test_the_tutorial_plays_as_shown(tmp_path):
    need_module("telnetlib3", "server")
    blocks = re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```", PAGE, re.M | re.S)
    servers, windows, real_ids = [], {}, {}
    try:
        for language, name, text in blocks:
            if language in ("gs", "toml"):
                with (tmp_path / name).open("a" if language == "toml" else "w") as file:
                    file.write(text)
            elif text.startswith("gsr serve "):
                if servers:
                    for client in windows.values():
                        skip_to_the_present(client)
                    servers[-1].process.send_signal(signal.SIGINT)
                    assert servers[-1].process.wait(30) == 0
                servers.append(Server(tmp_path / f"log{len(servers)}", *shlex.split(text)[2:]))
                windows = {}
            elif language == "session":
                if text.startswith("Welcome to the arena."):
                    windows[name] = servers[-1].connect()
                else:
                    for each in PASSWORDS.keys() - windows.keys():
                        windows[each] = servers[-1].log_in(each, PASSWORDS[each])
                    if text.startswith("> "):
                        skip_to_the_present(windows[name])
                follow(text, windows[name], real_ids)
    finally:
        for server in servers:
            server.kill()
    assert len(servers) == 3 and len(real_ids) == 2
    assert not any(re.search("ERROR|Traceback", each.log.read_text()) for each in servers)
