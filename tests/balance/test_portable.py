"""An exported module, run as a page runs it, gives the figures of a study with those numbers."""

import base64
import json
import struct

import pytest
import wasmtime

from gsruntime import InputError, Runtime, World
from gsruntime.balance.portable import portable
from gsruntime.balance.question import Variant
from tests.balance.engines import engine_for

GAME = """record Unit { Integer hp; Float luck; String dice; }
const Unit SHARED = Unit(3, 0.5, "1d6");
const Map<Unit> UNITS = {"a": Unit(3, 0.5, "1d6"), "b": Unit(3, 0.5, "1d4"), "c": Unit(1, 0.0, "2d8")};
const String A = "a"; const Integer LIMIT = 5; const Float RATE = 0.5; const Integer UNUSED = 1;
const Integer TWICE = 2 * UNITS["a"].hp;
Unit u = UNITS[LIMIT > 9 ? "c" : A];
return u.hp + TWICE + gsChance(u.luck) + gsChance(RATE) + gsMin(LIMIT, gsRoll(u.dice)) + SHARED.hp;"""


def means(game, changes, plays=256):
    game, store = json.loads(json.dumps(game)), wasmtime.Store()
    at, shown = game["at"], {x["name"]: x for x in game["numbers"]}

    def read(form, address):
        return struct.unpack(form, memory.read(store, address, address + struct.calcsize(form)))

    def write(form, address, number):
        memory.write(store, struct.pack(form, number), address)

    def explain():
        (words,) = read("<I", at["keyWords"])
        return game["nodes"].get(read(f"{8 * words}s", at["key"])[0].hex(), 0)

    linker = wasmtime.Linker(store.engine)
    linker.define_func("host", "explain", wasmtime.FuncType([], [wasmtime.ValType.i32()]), explain)
    linker.define_func("host", "power", wasmtime.FuncType([], []), lambda: None)
    modules = (
        wasmtime.Module(store.engine, base64.b64decode(game[x])) for x in ("runtime", "script")
    )
    linker.define_instance(store, "runtime", runtime := linker.instantiate(store, next(modules)))
    memory, script = runtime.exports(store)["memory"], linker.instantiate(store, next(modules))
    for address, data in game["memory"]:
        memory.write(store, base64.b64decode(data), address)
    for cell in game["cells"]:
        for address, word in cell["words"]:
            write("<q", address, int(word))
        for name, (address, more) in ({x: (a, 0) for x, a in cell["numbers"].items()} | cell["shifted"]).items():  # fmt: skip
            number = changes.get(name, shown[name]["value"]) + more
            write(
                *("<d", address, number) if shown[name]["isFloat"] else ("<q", address, 8 * number)
            )
        write("<Q", at["nextPlay"], int(game["firstPlay"]))
        write("<I", at["plays"], plays)
        write("<I", at["played"], 0)
        write("<q", at["spent"], 0)
        script.exports(store)["run"](store)
        yield sum(read(f"<{plays}d", at["scores"])) / plays


@pytest.mark.parametrize(
    "changes",
    [{}, {"UNITS.a.hp": 9, "UNITS.b.hp": 20}, {"UNITS.a.luck": 0.9}, {"RATE": 0.1, "LIMIT": 12}],
)
def test_changed_numbers_give_the_figures_of_set(changes):
    settings = {"A": "a"}, {"A": "b"}, {"A": "b", "UNITS.b.hp+": 1}, {"LIMIT": 2}
    variants = [*map(Variant, settings)]
    game = portable(engine_for(GAME), variants)
    assert not {"TWICE", "UNUSED"} & {each["name"] for each in game["numbers"]}
    measured = engine_for(GAME, settings=changes).measure(variants, plays=256, exact=False)
    assert [*means(game, changes)] == [cell.mean for cell in measured.cells]


def test_a_key_that_is_only_written_is_left_out():
    world = World()
    ada = world.add_character("Ada", {"Luck": 31337, "Password": "swordfish"})
    text = 'gsSetKV(CALLER, "Password", "x"); Integer n = gsGetKV(CALLER, "Luck"); return n;'
    game = portable(engine_for(text, runtime=Runtime(world), caller=ada), [Variant()])
    memory = b"".join(base64.b64decode(data) for _, data in game["memory"])
    assert b"swordfish" not in memory and [*means(game, {})] == [31337]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("const Integer n = 1; const List L = [1];\nreturn gsLength(gsToJson(L));", "game.gs:2"),
        ("const Integer n = 1;\n\nreturn 4611686018427387904 % 1d6;", "game.gs:3"),
        ("Integer n = 1; return n;", "Each value of n"),
    ],
)
def test_a_game_that_needs_python_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        portable(engine_for(text), [Variant({"n": 1}), Variant({"n": 2})])
