"""Real Evennia: its test harness in a process of its own, and a live game that reloads."""

import html
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.adapters.in_evennia.clients import AjaxClient, WebSocketClient
from tests.arena import Client
from tests.databases import need_module

ROOT = Path(__file__).parents[2]
START_HOOK = """
from gsruntime.adapters.evennia import get_runtime

def at_server_start():
    get_runtime()

def weather():
    import evennia
    evennia.SESSION_HANDLER.announce_all("It rains.")
"""


@pytest.fixture(autouse=True, scope="module")
def _evennia():
    need_module("evennia", "evennia")


def test_the_cases_and_the_host_contract(tmp_path):
    done = subprocess.run(
        [sys.executable, "-m", "tests.adapters.in_evennia"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and "Ran 0" not in done.stderr, done.stderr


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture(scope="module")
def live_game(tmp_path_factory):
    """Set up as docs/running/evennia.md says."""
    tmp_path = tmp_path_factory.mktemp("live")
    game, port, web, websocket = tmp_path / "game", free_port(), free_port(), free_port()
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        # Evennia's launcher overwrites the first entry.
        "PYTHONPATH": f"{tmp_path}{os.pathsep}{ROOT}",
        "EVENNIA_SUPERUSER_USERNAME": "Ada",
        "EVENNIA_SUPERUSER_PASSWORD": "open-sesame-1",
        "EVENNIA_SUPERUSER_EMAIL": "",
    }

    def evennia(*words, cwd=game):
        subprocess.run(
            ["evennia", *words],
            cwd=cwd,
            env=environment,
            check=True,
            timeout=300,
            stdin=subprocess.DEVNULL,
        )

    evennia("--init", "game", cwd=tmp_path)
    with (game / "server/conf/settings.py").open("a") as settings:
        settings.write(
            f'\nGS_SCRIPTS = "gs"\nTELNET_PORTS = [{port}]\nAMP_PORT = {free_port()}\n'
            f"WEBSERVER_PORTS = [({web}, {free_port()})]\nWEBSOCKET_CLIENT_PORT = {websocket}\n"
            'TELNET_INTERFACES = WEBSERVER_INTERFACES = ["127.0.0.1"]\n'
            'WEBSOCKET_CLIENT_INTERFACE = "127.0.0.1"\nCREATION_THROTTLE_LIMIT = None\n'
        )
    cmdsets = game / "commands/default_cmdsets.py"
    line = "super().at_cmdset_creation()"
    added = cmdsets.read_text().replace(line, f"{line}; self.add(GSCmdSet)", 1)
    cmdsets.write_text(added + "\nfrom gsruntime.adapters.evennia import GSCmdSet\n")
    objects = game / "typeclasses/objects.py"
    parent = "from gsruntime.adapters.evennia import GSHooks\nclass ObjectParent(GSHooks):"
    objects.write_text(objects.read_text().replace("class ObjectParent:", parent, 1))
    (game / "server/conf/at_server_startstop.py").write_text(START_HOOK)
    (game / "gs").mkdir()
    evennia("migrate")
    try:
        evennia("start")
        # On a busy machine the launcher gives up on the portal, and never starts the server.
        if not (game / "server/logs/server.log").exists():
            evennia("start")
        # A new game restarts once by itself, which drops its players.
        for _ in range(600):
            if "'reset' mode" in (game / "server/logs/server.log").read_text():
                break
            time.sleep(0.2)
        yield game, port, web, websocket
    finally:
        evennia("stop")


def connected(port):
    client = Client(port)
    client.expect("connect <username>")
    return client


def log_in(port, line):
    client = connected(port)
    client.ask(line, "You become")
    return client


def register(port, name):
    newcomer = connected(port)
    newcomer.ask(f"create {name} open-sesame-2", r"\[Y\]")
    newcomer.ask("y", "was created")
    return f"connect {name} open-sesame-2"


def test_a_players_markup_is_text_on_every_client(live_game):
    game, port, web, websocket = live_game
    (game / "gs/shout.gs").write_text('gsSayAsChar(CALLER, gsGetText(CALLER, "What?"));')
    browsers = []
    for name, client, at in [("Cora", AjaxClient, web), ("Dain", WebSocketClient, websocket)]:
        line = register(port, name)
        browsers.append(browser := client(at))
        browser.line_with("connect")
        browser.send(line)
        browser.line_with("You become")
    speaker = log_in(port, register(port, "Elin"))
    text = "<b>bold</b> &amp; 'a' |rred|n $you()"
    speaker.send(f"shout {text}")
    assert speaker.expect(r"Elin: (.*)\r")[1] == text
    for browser in browsers:
        assert browser.line_with("Elin: ") == html.escape(f"Elin: {text}")
        browser.send("quit")


def test_prompts_waits_and_a_builders_triggers_survive_a_reload_of_a_live_game(live_game):
    game, port, *_ = live_game
    (game / "gs/attack.gs").write_text("combat();")
    (game / "gs/fuse.gs").write_text(
        'gsSayAsHUD(CALLER, "Lit."); gsWait(6); gsSayAsHUD(CALLER, "loot {gold:3} a||b $you()");'
    )
    ada = log_in(port, "connect Ada open-sesame-1")
    bram = log_in(port, register(port, "Bram"))
    ada.ask("perm *Bram = Builder", "given")
    bram.ask("create/drop parrot", "You create")
    echo = 'gsSayAsChar(CALLER, "Squawk, " + TARGET + ": " + EVENT["data"]);'
    bram.ask(f"gs save _echo = {echo}", "Saved _echo")
    bram.ask("gs attach _echo to parrot on say", "parrot now runs _echo on say")
    bram.ask('gs save _greet = gsSayToChar(TARGET, "Welcome back.");', "Saved _greet")
    bram.ask("gs attach _greet to parrot on enter", "parrot now runs _greet on enter")
    ada.ask("say hello", "parrot: Squawk, Ada: hello")
    ada.send("attack bram")
    bram.expect("Ada attacks you!")
    weather = "1, __import__('importlib').import_module('server.conf.at_server_startstop').weather"
    ada.ask(f"py evennia.TICKER_HANDLER.add({weather})", "It rains.")
    ada.ask("fuse", "Lit.")
    ada.ask("@reload", "Server restarted")
    # The game's own ticker has survived the call of get_runtime() in at_server_start.
    ada.expect("It rains.")
    ada.send(f"py evennia.TICKER_HANDLER.remove({weather})")
    bram.expect(r"loot \{gold:3\} a\|\|b \$you\(\)")
    ada.ask("say again", "parrot: Squawk, Ada: again")
    bram.ask('gs save hum = gsDo("pose hums.");', "Saved hum")
    bram.ask("hum", "Bram hums.")
    ada.ask("dig/tel Cellar = down, up", "Cellar")
    ada.ask("up", "Welcome back.")
    ada.ask("gs log --script _echo", r"(?s)_echo by parrot.*_echo by parrot")
    bram.send("quit")
    ada.expect("Bram has left")
    bram = log_in(port, "connect Bram open-sesame-2")
    bram.expect(r"Waiting for your answer:\s+Ada attacks you!")
    bram.send("answer block")
    ada.expect(r"Bram's shield for \d+ damage")


def test_a_spawn_and_a_move_happen_once_through_a_reload_of_a_live_game(live_game):
    game, port, *_ = live_game
    (game / "gs/summon.gs").write_text(
        'Character imp = gsSpawn("imp", gsPlace(CALLER)); gsGetText(CALLER, "Ready?");'
        'gsMove(imp, "pit"); gsMove(CALLER, "pit");'
    )
    (game / "gs/census.gs").write_text('return "Here: " + gsJoin(gsInPlace("pit"), "+") + ".";')
    (game / "gs/_halt.gs").write_text('gsRefuse("No way " + EVENT["direction"]);')
    ada = log_in(port, "connect Ada open-sesame-1")
    ada.ask("dig Pit = jump, climb", "Pit")
    ada.ask('spawn/save {"prototype_key": "imp", "key": "Imp"}', "continue saving")
    ada.ask("y", "Saved prototype")
    ada.ask("summon", r"Ready\?")
    ada.ask("@reload", "Server restarted")
    ada.ask("answer yes", "Pit")
    ada.ask("census", r"Here: Ada\+Imp\.")
    ada.ask("find Imp", "One Match")
    ada.ask("gs attach _halt to Imp on before leave", "now runs")
    ada.ask("climb", "No way climb")
