"""Kills the arena while scripts spawn, move and destroy, and counts what is left."""

import random
import time

from gsruntime import WORLD, World

GAME = """
[exits]
east = { west = "west" }
west = { east = "east" }
[world]
Spawned = 0
Destroyed = 0
[defaults]
Moves = 0
Seen = 0
[templates.Imp]
[characters.Owl]
[places]
Owl = "west"
[triggers]
Owl = [{ script = "_count", on = "enter" }, { script = "_count", on = "leave" }]
"""
# Each slice counts what it does in keys, which must agree with the world after any crash.
CHURN = """
void cross(Character who) {
  if (gsMove(who, gsPlace(who) == "east" ? "west" : "east")) gsAddKV(who, "Moves", 1);
}
List imps = [x for (Character x in gsInPlace("east") + gsInPlace("west")) if ("" + x == "Imp")];
if (gsLength(imps) > 5) {
  gsDestroy(imps[0]);
  gsAddKV(WORLD, "Destroyed", 1);
}
cross(gsSpawn("Imp", "east"));
cross(CALLER);
gsSayToChar(CALLER, "Spawned " + gsAddKV(WORLD, "Spawned", 1) + ".");
"""
COUNT = 'if (gsIsPlayer(TARGET)) gsAddKV(TARGET, "Seen", 1);'


def test_a_kill_during_spawns_and_moves_loses_and_doubles_nothing(serve, db, tmp_path):
    for name, text in {"world.toml": GAME, "churn.gs": CHURN, "_count.gs": COUNT}.items():
        (tmp_path / name).write_text(text)
    chance, told = random.Random(1), 0
    for life in range(3):
        server = serve("--db", db, "--world", tmp_path / "world.toml")
        clients = [*map(server.log_in if life else server.register, ["Ada", "Bram"])]
        for client in clients:
            client.send("\r\n".join(["churn"] * 15))
        while (count := int(clients[0].expect(r"Spawned (\d+)\.")[1])) <= told:
            pass
        told = count
        time.sleep(chance.random() / 20)
        server.kill()

        with World(db) as world:
            counts = {key: int(world.keys(WORLD)[key]) for key in ("Spawned", "Destroyed")}
            imps = [each for each in world.characters() if each.name == "Imp"]
            assert counts["Spawned"] >= told
            assert len(imps) == counts["Spawned"] - counts["Destroyed"]
            assert {(world.place(x), world.keys(x)["Moves"]) for x in imps} == {("west", "1")}
            moves = {x: int(world.sheet(world.character(x))["Moves"]) for x in ("Ada", "Bram")}
            assert sum(moves.values()) == counts["Spawned"]
            for name, made in moves.items():
                assert world.place(world.character(name)) == ["east", "west"][made % 2]
            told = counts["Spawned"]

    # The owl's triggers that a kill left unplayed run after the restart, each of them once.
    server, deadline = serve("--db", db), time.monotonic() + 30
    for name, made in moves.items():
        client = server.log_in(name)
        while (seen := int(client.ask("sheet", r"Seen = (\d+)\r")[1])) < made:
            assert time.monotonic() < deadline
            time.sleep(0.2)
        assert seen == made
