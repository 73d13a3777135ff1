"""gsTable: where a table is found, who may read it, and what keeps a copy of it."""

import os
from fractions import Fraction

import pytest

from gsruntime import Confinement, InputError, Runtime, ScriptError, Source, World

UNITS = "Name,HP,Speed\nKnight,30,0.5\nRogue,,1.5\n"
HEAD = """
const Integer USUAL = 9 * 2;
record Unit { Integer hp = USUAL; Float speed; }
const Map<Unit> UNITS = gsTable("units.csv");
"""
KNIGHT = HEAD + 'return UNITS["Knight"].hp;'


@pytest.fixture
def world():
    with World().load_sample() as made:
        yield made


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def played(runtime, script, **options):
    run = runtime.start(script, runtime.host.characters()[0], **options)
    assert run.status == "done", run.error
    return run.value


def refusal(runtime, script, **options):
    with pytest.raises(ScriptError) as caught:
        played(runtime, script, **options)
    return str(caught.value)


def loading(world, files=None, **options):
    return Runtime(world, loader=({"units.csv": UNITS} | (files or {})).get, **options)


@pytest.mark.parametrize("content", [UNITS, UNITS.encode()])
def test_a_loader_gives_text_or_bytes(world, content):
    script = Source(HEAD + 'return [UNITS["Knight"].hp, UNITS["Rogue"].hp];')
    assert played(loading(world, {"units.csv": content}), script) == [30, 18]


def test_a_variable_gets_a_copy(world):
    script = """
    record Unit { Integer hp = 0; }
    const String FILE = "units.csv";
    Integer f() { List<Unit> units = gsTable(FILE); units[0].hp += 1; return units[0].hp; }
    return [f(), f()];
    """
    assert played(loading(world), Source(script)) == [31, 31]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ('return gsTable("units.csv");', "whole value"),
        ('Integer x = gsTable("units.csv");', "whole value"),
        ('List<Unit> x = gsTable("units" + 1d6);', "before the script runs"),
        ('List<Unit> x = gsTable("unit.csv");', "Did you mean units.csv?"),
        ('List<Unit> x = gsTable("game.gs");', "must end in"),
        ('List<Unit> x = gsTable("bad.csv");', 'bad.csv:3, column HP: "1O"'),
        ('List<Unti> x = gsTable("units.csv");', "no type Unti"),
    ],
)
def test_mistakes_show_in_a_check(world, tmp_path, code, message):
    bad = "HP,Speed\n1,1\n1O,1\n"
    write(tmp_path, {"game.gs": HEAD + code, "units.csv": UNITS, "bad.csv": bad})
    [problem] = (x for x in Runtime(world).check(tmp_path / "game.gs") if x.kind != "warning")
    assert message in str(problem) and (problem.kind, problem.line) == ("type", 5)


def test_the_order_of_search_and_edits(world, tmp_path):
    def table(hp):
        return UNITS.replace("30", str(hp))

    write(tmp_path, {"own/game.gs": KNIGHT, "path/other.csv": ""})
    runtime, game = loading(world, path=[tmp_path / "path"]), tmp_path / "own/game.gs"
    assert played(runtime, game) == 30
    for hp, name in ((31, "path/units.csv"), (32, "own/units.csv"), (33, "own/units.csv")):
        write(tmp_path, {name: table(hp)})
        assert played(runtime, game) == hp


def test_no_name_or_link_leads_out(world, tmp_path):
    write(tmp_path, {"units.csv": UNITS, "game/data/units.csv": UNITS})
    folder = tmp_path / "game"
    (folder / "out.csv").symlink_to(tmp_path / "units.csv")
    (folder / "up").symlink_to(tmp_path)
    (folder / "in.csv").symlink_to(folder / "data/units.csv")
    os.mkfifo(folder / "pipe.csv")

    def reading(name):
        return Source(KNIGHT.replace("units.csv", name), folder=folder)

    runtime = Runtime(world)
    assert [played(runtime, reading(x)) for x in ("data/units.csv", "in.csv")] == [30, 30]
    for name in ("../units.csv", "data/../../units.csv", str(tmp_path / "units.csv")):
        assert "inside the script's folders" in refusal(runtime, reading(name))
    for name in ("out.csv", "up/units.csv"):
        assert "leads out of its folder" in refusal(runtime, reading(name))
    assert "There is no table" in refusal(runtime, reading("pipe.csv"))


def test_a_confined_script_reads_only_its_own(world, tmp_path):
    write(tmp_path, {"units.csv": UNITS, "rules.gs": HEAD})
    files = {
        "players/7/a": KNIGHT,
        "players/7/units.csv": UNITS.replace("30", "7"),
        "players/8/a": KNIGHT,
        "players/8/b": KNIGHT.replace("units.csv", "players/7/units.csv"),
        "players/8/c": 'import rules; return rules.UNITS["Knight"].hp;',
        "players/8/d": 'import shared; return shared.UNITS["Knight"].hp;',
        "shared": HEAD,
        "builder": KNIGHT,
    }
    runtime, stranger = loading(world, files, path=[tmp_path]), Confinement.stranger()
    assert [played(runtime, f"players/{x}") for x in ("7/a", "8/c", "8/d")] == [7, 30, 30]
    for script in ("players/8/a", "players/8/b", "builder", Source(KNIGHT)):
        assert "only the tables in its own" in refusal(runtime, script, confinement=stranger)


def test_the_modules_beside_a_confined_file_are_its_own(world, tmp_path):
    module = HEAD.replace("units.csv", "data/units.csv")
    write(tmp_path, {"a.gs": "import b;", "b.gs": module, "data/units.csv": UNITS})
    stranger = Confinement.stranger()
    assert "may not read" in refusal(Runtime(world), tmp_path / "a.gs", confinement=stranger)


def test_a_confined_script_among_the_hosts_files_has_no_tables(world, tmp_path):
    write(tmp_path, {"units.csv": UNITS, "built.gs": KNIGHT})
    runtime = Runtime(world, path=[tmp_path], confine=lambda _: Confinement.stranger())
    assert "may not read" in refusal(runtime, "built")


def test_a_confined_scripts_tables_are_short(world):
    rows = UNITS + "".join(f"u{at},1,1\n" for at in range(500))
    uses = "".join(f'const Map<Unit> U{at} = gsTable("units.csv");' for at in range(5))
    files = {"p/once": KNIGHT, "p/often": HEAD + uses, "p/units.csv": rows}
    files |= {"q/once": KNIGHT, "q/units.csv": rows * 10}
    runtime = loading(world, files)
    assert played(runtime, "p/once") == 30
    assert all("confined_length" in refusal(runtime, name) for name in ("p/often", "q/once"))


def test_a_waiting_run_keeps_its_copy(world, tmp_path):
    ask = 'gsGetChoice(CALLER, "Who?", gsKeys(UNITS))'
    write(tmp_path, {"game.gs": HEAD + f"return UNITS[{ask}].hp;", "units.csv": UNITS})
    ada = world.characters()[0]
    run = Runtime(world).start(tmp_path / "game.gs", ada, settings={"UNITS.Knight.hp+=": 2})
    (tmp_path / "units.csv").unlink()
    assert Runtime(world).answer(run.prompt.id, "Knight", ada).value == 32
    assert any("Knight" in str(line) for line in Runtime(world).log.trace(run.id))


def test_size_costs_no_steps(world):
    rows = "".join(f"unit number {at},{at},1\n" for at in range(50_000))
    script = """
    Integer total(Map<Unit> units) {
      Integer sum = 0;
      for (String name in units) sum += units[name].hp;
      return sum;
    }
    return total(UNITS);
    """
    runtime = loading(world, {"units.csv": "Name,HP,Speed\n" + rows})
    value = played(runtime, Source(HEAD + script), settings={"UNITS.unit number 7.hp+=": 1})
    assert value == sum(range(50_000)) + 1


def test_odds_and_a_policy(world):
    files = {"units.csv": UNITS}
    runtime, ada = Runtime(world, loader=files.get), world.characters()[0]
    odds = runtime.odds(Source(HEAD + 'return 1d20 + UNITS["Rogue"].hp > UNITS["Knight"].hp;'))
    assert odds.mean == pytest.approx(Fraction(8, 20))
    game = Source(HEAD + 'return UNITS[gsGetChoice(CALLER, "Who?", gsKeys(UNITS))].hp;')
    policy = runtime.best(game, ada, max=[ada]).policy
    assert runtime.odds(game, ada, policy=policy).mean == 30
    files["units.csv"] = UNITS.replace("30", "3")
    with pytest.raises(InputError, match="edited"):
        runtime.odds(game, ada, policy=policy)


SETTABLE = """
const Map<Integer> PRICES = {"Sword": 1, "Sword+": 5, "Axe": 2};
const List<Integer> STEPS = [1, 2];
const String NAME = "x";
Integer hp = 3 + USUAL;
"""


@pytest.mark.parametrize(
    ("settings", "result", "value"),
    [
        ({"UNITS.Knight.hp": 33}, 'UNITS["Knight"].hp', 33),
        ({"UNITS.Knight.hp+=": 1}, 'UNITS["Knight"].hp', 31),
        ({"UNITS.Knight.hp -": -1}, 'UNITS["Knight"].hp', 31),
        ({"UNITS.Knight.hp+": 1, "UNITS.Knight.hp": 5}, 'UNITS["Knight"].hp', 6),
        ({"UNITS.Knight.speed-=": 0.25}, 'UNITS["Knight"].speed', 0.25),
        ({"USUAL+=": 2}, 'UNITS["Rogue"].hp', 20),
        ({"hp-=": 1}, "hp", 20),
        ({"hp+=": 1, "hp": 5}, "hp", 6),
        ({"STEPS.1+=": 5}, "STEPS", [1, 7]),
        ({"PRICES.Sword+": 9, "PRICES.Axe+": 9}, "gsValues(PRICES)", [1, 9, 11]),
        ({"rules.HP+=": 2}, "rules.HP", 3),
    ],
)
def test_settings(world, settings, result, value):
    script = Source(f"import rules; {HEAD}{SETTABLE} return {result};")
    runtime = loading(world, {"rules": "const Integer HP = 1;"})
    assert played(runtime, script, settings=settings) == value


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("UNITS.Knigt.hp+=", 1, "Did you mean Knight"),
        ("UNITS.Knight.sped+=", 1, "Did you mean speed"),
        ("UNIT.Knight.hp+=", 1, "Did you mean UNITS"),
        ("USAUL+=", 1, "Did you mean USUAL"),
        ("UNITS.Knight+=", 1, "need an Integer or a Float"),
        ("NAME+=", 1, "need an Integer or a Float"),
        ("UNITS.Knight.hp+=", 0.5, "Cannot change UNITS.Knight.hp"),
        ("hp+=", "some", "Cannot change hp"),
    ],
)
def test_bad_settings(world, name, value, message):
    with pytest.raises(InputError, match=message):
        played(loading(world), Source(HEAD + SETTABLE + "return hp;"), settings={name: value})
