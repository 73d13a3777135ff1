import re
import shutil
import subprocess

import pytest

from tests.databases import need
from tests.rpc_client import COMMAND, ROOT, Client, request

PEOPLE = [{"id": 1, "name": "Mira"}, {"id": 2, "name": "Orc"}]


class Game:
    def __init__(self):
        self.sheets, self.store, self.fails = {"1": {}, "2": {}, "@world": {}}, {}, None

    def find(self, name=None, id=None):
        return next((x for x in PEOPLE if x["name"] == name or str(x["id"]) == id), None)

    def near(self, id, name):
        return PEOPLE

    def keys(self, id, name):
        return None if self.fails == "keys" else self.sheets[id]

    def stored(self):
        return dict(sorted(self.store.items(), reverse=True))

    def commit(self, changes, store=None):
        if self.fails == "before":
            raise OSError("The disk is full.")
        for each in changes:
            self.sheets[each["id"]] |= each["keys"]
        self.store = {k: x for k, x in (self.store | (store or {})).items() if x is not None}
        if self.fails == "after":
            raise OSError("The connection broke.")


def attack(client):
    run = client("start", script="combat", caller="Mira", answers=["Orc"], rolls=[10, 4])
    return {"prompt": run["prompt"]["id"], "answer": "Block"}


@pytest.mark.parametrize("mode", ["--client-world", "--client-runs"])
def test_a_refused_commit_leaves_the_run_waiting(mode):
    with Client(mode, game=(game := Game())) as client:
        block, game.fails = attack(client), "before"
        failed = -32003, "The client's commit failed: The disk is full."
        assert client.error("answer", **block) == failed
        assert [method for method, _ in client.told] == ["prompt"]
        game.fails = "keys"
        assert "keys must give an object" in client.error("answer", **block)[1]
        game.fails = None
        assert client("answer", **block)["status"] == "done"
        assert (game.sheets["2"], game.store) == ({"Health.Health": "6"}, {})
        assert client.error("get", character="Orc")[0] == -32602


def test_a_commit_that_was_written_after_all_is_not_done_twice():
    with Client("--client-runs", game=(game := Game())) as client:
        block, game.fails = attack(client), "after"
        assert client.error("answer", **block)[0] == -32003
        game.fails = None
        assert client.error("answer", **block)[0] == -32001
        assert game.sheets["2"] == {"Health.Health": "6"}


def test_runs_that_the_client_keeps_go_on_after_a_kill():
    game = Game()
    with Client("--client-runs", game=game) as client:
        runs = [client("start", script="combat", caller=1, rolls=[10, 2]) for _ in range(4)]
        ids = [client("answer", prompt=x["prompt"]["id"], answer="Orc")["id"] for x in runs]
    with Client("--client-runs", game=game) as client:
        prompts = client("prompts", character="Orc")["prompts"]
        assert [each["run"] for each in prompts] == ids
        for each in prompts:
            client("answer", prompt=each["id"], answer="Block")
        assert (game.sheets["2"], game.store) == ({"Health.Health": "2"}, {})


def test_damaged_texts_are_named_and_left():
    game = Game()
    game.store = {"run:abc": "[1,"}
    with Client("--client-runs", game=game) as client:
        assert client.error("tick") == (-32003, 'The stored "run:abc" is not as commit gave it.')
        game.store = {}
        assert client("tick") == {"runs": [], "stuck": [], "more": False}


def test_a_trigger_of_the_clients_world_lasts(tmp_path):
    (tmp_path / "trap.gs").write_text('gsAddKV(TARGET, "Health.Health", -3);')
    game = Game()
    with Client("--client-runs", "--path", tmp_path, game=game) as client:
        client("attach", owner="Orc", script="trap", on="touch")
    with Client("--client-runs", "--path", tmp_path, game=game) as client:
        client("fire", owner="Orc", event="touch", target="Mira")
        assert (game.sheets["1"], game.store) == ({"Health.Health": "7"}, {})


def test_a_world_file_gives_defaults_and_a_catalogue(tmp_path):
    (tmp_path / "rules.toml").write_text("[defaults]\nGold = 4\n[items.Rope]\nweight = 2\n")
    with Client("--client-world", "--world", tmp_path / "rules.toml", game=Game()) as client:
        source = '[gsItemWeight("Rope"), gsGetKV(CALLER, "Gold")]'
        run = client("start", source=source, caller="Mira")
        assert run["value"]["data"] == [2, "4"]


@pytest.fixture(scope="module")
def client():
    with Client("--client-world", game=Game()) as client:
        yield client


def test_what_arrives_during_a_call_is_served_afterwards_in_order(client):
    client.send(request("a", "start", script="combat", caller="Mira", target="Orc"))
    client.send(request("b", "prompts", character="Orc"))
    client.send(b"nonsense")
    client.send(request("c", "roll", notation="d6"))
    replies = [client.reply() for _ in range(4)]
    assert [each["id"] for each in replies] == ["a", "b", None, "c"]
    assert replies[1]["result"]["prompts"] == [replies[0]["result"]["prompt"]]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ('{"jsonrpc": "2.0", "id": "ID", "result": 7}', "an id and a name, not 7"),
        ('{"jsonrpc": "2.0", "id": "ID", "result": NaN}', "NaN"),
        ('{"jsonrpc": "2.0", "id": "ID", "result": 1e999}', "too large"),
        ('{"jsonrpc": "2.0", "id": "ID", "error": "busy"}', "busy"),
        ('{"jsonrpc": "2.0", "id": 3, "result": null}', "lacks its id"),
    ],
)
def test_a_bad_reply_fails_only_its_request(client, reply, cause):
    client.send(request("a", "start", source="1", caller="Mira"))
    client.send(reply.replace("ID", client.read()["id"]).encode())
    error = client.read()["error"]
    assert error["code"] == -32003 and cause in error["message"]
    assert client("start", source="1", caller="Mira")["status"] == "done"


def test_a_late_reply_is_passed_over_and_the_input_may_end_during_a_call():
    with Client("--client-world", "--reply-seconds", 1) as client:
        client.send(request("a", "start", source="1", caller="Mira"))
        call = client.read()
        assert "did not reply to find" in client.read()["error"]["message"]
        client.send(request("b", "start", source="1", caller="Orc"))
        client.send({"jsonrpc": "2.0", "id": call["id"], "result": PEOPLE[0]})
        assert client.read()["params"] == {"name": "Orc"}
        rest, _ = client.process.communicate()
        assert rest.count(b"\n") == 1 and b"The input ended" in rest
        assert client.process.returncode == 0


def test_the_node_example_fights_to_the_end():
    if not shutil.which("node"):
        need("Node.js is not installed")
    command = ["node", "examples/node/fight.mjs", *COMMAND]
    shown = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    health = dict(re.findall(r"(?m)^(\w+) has (\d+) health", shown))
    (winner,) = [name for name in ("Mira", "Orc") if health[name] != "0"]
    assert f"{winner} wins." in shown and "deals 147/40 on average" in shown
    hurt = sum(map(int, re.findall(r"hits Mira for (\d+)", shown)))
    healed = sum(map(int, re.findall(r"Mira drinks a potion and gains (\d+)", shown)))
    assert int(health["Mira"]) == max(0, 12 - hurt + healed)
