"""Places, spawning and before triggers over real pipes."""

import pytest

from tests.rpc_client import Client

EXITS = {"hall": {"north": "vault"}, "vault": {"south": "hall"}}
GOBLIN = {"name": "Goblin", "keys": {"Gold": 7}, "triggers": [{"script": "_bite", "on": "enter"}]}
WORLD = """
[exits]
hall = { north = "vault" }
vault = { south = "hall" }
[templates.Goblin]
Gold = 7
[characters]
Mira = {}
Orc = { gs.npc = true }
[places]
Mira = "hall"
Orc = "hall"
[triggers]
Goblin = { script = "_bite", on = "enter" }
"""
AMBUSH = """
gsAddKV(gsSpawn("Goblin", "vault"), "Gold", 1);
gsDestroy(gsGetCharacter("Orc"));
return gsMove(CALLER, gsExits(gsPlace(CALLER))["north"]);
"""


class Game:
    def __init__(self):
        self.people = {"1": ("Mira", "hall"), "2": ("Orc", "hall")}
        self.sheets, self.store, self.commits, self.fails = {}, {}, [], False

    def find(self, name=None, id=None):
        found = ({"id": at, "name": x[0]} for at, x in self.people.items())
        return next((x for x in found if x["id"] == id or x["name"] == name), None)

    def near(self, id, name):
        return self.characters_in(self.place_of(id, name))

    def keys(self, id, name):
        assert id in (*self.people, "@world")
        return self.sheets.get(id, {})

    def stored(self):
        return self.store

    def place_of(self, id, name):
        return self.people[id][1]

    def find_place(self, name):
        return name if name in EXITS else None

    def exits_from(self, place):
        return EXITS[place]

    def characters_in(self, place):
        return [self.find(id=id) for id, (_, at) in self.people.items() if at == place]

    def is_player(self, id, name):
        return id == "1"

    def online_players(self):
        return [self.find(id="1")]

    def find_template(self, name):
        return {"Goblin": GOBLIN, "Broken": {"name": 3}}.get(name)

    def commit(self, changes, store=None, spawned=(), moved=(), destroyed=()):
        if self.fails:
            raise OSError("The disk is full.")
        self.commits.append([len(x) for x in (spawned, moved, destroyed)])
        for each in (*spawned, *moved):
            self.people[each["id"]] = each["name"], each["place"]
        for each in changes:
            self.sheets.setdefault(each["id"], {}).update(each["keys"])
        for each in destroyed:
            del self.people[each["id"]]
        self.store = {k: x for k, x in (self.store | (store or {})).items() if x is not None}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "_bite.gs").write_text('gsSetKV(TARGET, "Bitten", EVENT["direction"]);')
    (tmp_path / "_guard.gs").write_text('if (EVENT["direction"] == "north") gsRefuse("Halt!");')
    (tmp_path / "world.toml").write_text(WORLD)
    return tmp_path


@pytest.mark.parametrize("more", [[], ["--client-runs"]])
def test_a_spawn_a_destroy_and_a_move_come_in_one_commit_or_not_at_all(folder, more):
    game = Game()
    with Client("--client-spawns", *more, "--path", folder, game=game) as client:
        run = client("start", source='gsGetText(CALLER, "Ready?");' + AMBUSH, caller="Mira")
        answer, game.fails = {"prompt": run["prompt"]["id"], "answer": "yes"}, True
        assert client.error("answer", **answer)[0] == -32003
        game.fails = False
        assert client("answer", **answer)["value"]["data"] == 1
        assert [each for each in game.commits if any(each)] == [[1, 1, 1]]
        assert [*game.people.values()] == [("Mira", "vault"), ("Goblin", "vault")]
        assert game.sheets[game.find("Goblin")["id"]]["Gold"] == "8"
        assert game.sheets["1"] == {"Bitten": "north"}


def test_a_run_spawns_once_through_a_kill(folder):
    game, options = Game(), ("--client-spawns", "--client-runs", "--path", folder)
    source = 'Character g = gsSpawn("Goblin", "hall"); gsGetText(CALLER, "?"); gsMove(g, "vault");'
    with Client(*options, game=game) as client:
        prompt = client("start", source=source, caller="Mira")["prompt"]["id"]
    with Client(*options, game=game) as client:
        assert client("answer", prompt=prompt, answer="go")["status"] == "done"
    assert [*game.people.values()][2:] == [("Goblin", "vault")]


def test_a_client_is_asked_only_what_it_opted_in_to():
    with Client("--client-places", game=Game()) as client:
        assert client("start", source="gsPlace(CALLER)", caller="Mira")["value"]["data"] == "hall"
        run = client("start", source='gsSpawn("Goblin", "hall")', caller="Mira")
        assert run["status"] == "failed"
    with Client("--client-world", game=Game()) as client:
        assert client("start", source="gsPlace(CALLER)", caller="Mira")["status"] == "failed"


def test_a_bad_template_is_named():
    with Client("--client-spawns", game=Game()) as client:
        reply = client.ask("start", source='gsSpawn("Broken", "hall")', caller="Mira")
        assert "find_template must give" in str(reply)


@pytest.mark.parametrize("own_world", [True, False])
def test_a_guard_refuses_the_client_and_a_script(folder, own_world):
    world = ["--client-places"] if own_world else ["--world", folder / "world.toml"]
    with Client(*world, "--path", folder, game=Game()) as client:
        client("attach", owner="Orc", script="_guard", on="before leave")
        leave = {"event": "leave", "target": "Mira", "fields": {"direction": "north"}}
        for whom in ({}, {"owner": "Orc"}, {"owners": ["Orc"]}):
            assert client("before", **leave, **whom)["refused"] == "Halt!"
        assert [(x["to"], x["text"]) for _, x in client.told] == [("Mira", "Halt!")] * 3
        assert client("before", **leave | {"fields": {"direction": "up"}})["refused"] is None
        run = client("start", source='gsMove(CALLER, "vault")', caller="Mira")
        assert run["value"]["data"] == 0


def test_a_served_world_spawns_and_takes_an_events_fields(folder):
    with Client("--world", folder / "world.toml", "--path", folder) as client:
        assert client("start", source=AMBUSH, caller="Mira")["status"] == "done"
        assert [each["name"] for each in client("characters")["characters"]] == ["Mira", "Goblin"]
        mira = client("get", character="Mira")
        assert (mira["place"], mira["keys"]["Bitten"]) == ("vault", "north")
        client("fire_near", character="Mira", event="enter", fields={"direction": "down"})
        assert client("get", character="Mira")["keys"]["Bitten"] == "down"
