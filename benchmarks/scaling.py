"""How time and memory grow when the work is ten times as large."""

import tempfile
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.timing import best_times, duration, table
from gsruntime import WORLD, Limits, Runtime, Source, World

LIMITS = Limits(steps=10**9, waiting_runs=10**9)
_LIST = """List xs = []; for (Integer i = 0; i < n; i++) xs += i * 7919 % 10007;
for (Integer i = 1; i < n; i++) xs[i] += xs[i - 1] % 3; return gsSum(gsSort(xs));"""
_STRING = """String s = ""; for (Integer i = 0; i < n; i += 5) s += "hit" + i % 10 + ";";
return gsLength(gsSplit(s, ";"));"""
_RECORDS = """record Foe { Integer hp; List<String> marks = []; } List<Foe> foes = [];
for (Integer i = 0; i < n; i++) foes += Foe(i % 20);
for (Integer i = 0; i < n; i++) { foes[i].hp -= 3; foes[i].marks += "prone"; }
List<Foe> loaded = gsFromJson(gsToJson(foes)); return gsLength(loaded);"""
_COUNT = 'Integer n = gsGetKV(CALLER, "count", 0); gsSetKV(CALLER, "count", n + 1); return 1;'
_RACE = """Integer left = n;
while (left > 0) {
  if (gsGetChoice(CALLER, left + " to go", ["Walk", "Run"]) == "Walk") left -= 1;
  else if (1d2 == 2) left -= 3;
  if (left > 0 && gsChance(1, 2)) return left % 7;
}
return 7;"""
_LINE = "Integer f{0}(Integer x) {{ if (x > {0}) return x - 1; return x * 2; }} n += f{0}(1d6);\n"
_TABLE = """record Unit { Integer hp; Integer attack; Integer defence; Integer armour;
  String damage; Integer speed; Integer attacks; Integer crit; Integer regen; Integer cost; }
const Map<Unit> UNITS = gsTable("units.csv"); return gsLength(UNITS);"""
_HEADER = "Name,HP,Attack,Defence,Armour,Damage,Speed,Attacks,Crit %,Regen,Cost,Notes\n"
_ROW = 'Unit {0},{0},3,11,0,1d6+1,4,1,5,0,20,"cheap, expendable"\n'


def _script(code: str) -> Callable[[int], None]:
    runtime, source = Runtime(World(), limits=LIMITS), Source(code)

    def play(size: int) -> None:
        assert runtime.start(source, WORLD, variables={"n": size}).value

    return play


def _source_file(size: int) -> None:
    source = Source("Integer n = 0;" + "".join(map(_LINE.format, range(size // 90))) + "return n;")
    assert Runtime(World(), limits=LIMITS).start(source, WORLD).value


def _table_rows(size: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "units.csv").write_text(_HEADER + "".join(map(_ROW.format, range(size))))
        (folder / "units.gs").write_text(_TABLE)
        assert Runtime(World(), path=[folder]).start("units", WORLD).value == size


def _characters(world: World, size: int) -> None:
    with world.transaction():
        people = [world.add_character(f"P{at}", place=f"room {at // 10}") for at in range(size)]
        runtime = Runtime(world, npc=lambda prompt: prompt.options[0])
        assert all(runtime.start("combat", each).messages for each in people[::10])


def _waiting_runs(world: World, size: int) -> None:
    with world.transaction():
        people = [world.add_character(f"P{at}") for at in range(size // 10)]
        runtime = Runtime(world)
        for each in people * 10:
            runtime.start("combat", each, variables={"TARGET": each})
        for each in people:
            runtime.tick()
            assert all(runtime.answer(x.id, "Block", each).messages for x in runtime.prompts(each))


def _triggers(world: World, size: int) -> None:
    runtime = Runtime(world, loader={"count": _COUNT}.get, clock=lambda: now)
    now = 0.0
    with world.transaction():
        people = [world.add_character(f"P{at}", place=f"room {at // 5}") for at in range(size // 2)]
        for each in people:
            runtime.triggers.attach(each, "count", "say")
            runtime.triggers.attach(each, "count", "every 10")
        assert all(runtime.triggers.fire_near(each, "say") for each in people[::5])
        now = 11.0
        while runtime.tick():
            pass
        assert all(world.keys(each)["count"] == "2" for each in people[1::5])
        assert all(runtime.triggers.detach(each) == 2 for each in people)


def _log(world: World, size: int) -> None:
    runtime, source = Runtime(world), Source(_COUNT)
    with world.transaction():
        *_, last = (runtime.start(source, WORLD).id for _ in range(size))
        assert len(runtime.log.slices(key="count")) == runtime.log.top()[0].runs == size
        assert runtime.log.trace(last) and runtime.log.undo(last).undone


def _game_states(size: int) -> None:
    world = World()
    runner = world.add_character("Runner")
    best = Runtime(world).best(Source(_RACE), runner, max=runner, variables={"n": size})
    assert 0 < best.value < 7


def _in_memory(work: Callable[[World, int], None], size: int) -> None:
    work(World(), size)


def _in_sqlite(work: Callable[[World, int], None], size: int) -> None:
    with tempfile.TemporaryDirectory() as folder, World(Path(folder) / "game.db") as world:
        work(world, size)


def _peak_bytes(job: Callable[[], None]) -> int:
    tracemalloc.start()
    job()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def report() -> str:
    works: dict[str, tuple[Callable[[int], None], int]] = {
        "A list's items: build, change, sort": (_script(_LIST), 20_000),
        "A string's characters: build, split": (_script(_STRING), 50_000),
        "Records: build, change, to JSON and back": (_script(_RECORDS), 1_000),
        "A source file's bytes: compile, run": (_source_file, 5_000),
        "A table's rows: read a CSV of 12 columns": (_table_rows, 5_000),
        "Characters: add, and a tenth attack": (partial(_in_memory, _characters), 1_000),
        "Characters in SQLite": (partial(_in_sqlite, _characters), 500),
        "Waiting runs: start, tick, answer": (partial(_in_memory, _waiting_runs), 300),
        "Waiting runs in SQLite": (partial(_in_sqlite, _waiting_runs), 200),
        "Triggers: attach, fire, tick, detach": (partial(_in_memory, _triggers), 100),
        "Triggers in SQLite": (partial(_in_sqlite, _triggers), 100),
        "Log entries: write, search, total, undo": (partial(_in_memory, _log), 300),
        "Log entries in SQLite": (partial(_in_sqlite, _log), 200),
        "A game's states: solve for the best play": (_game_states, 100),
    }
    rows = []
    for name, (work, size) in works.items():
        jobs = {"small": partial(work, size), "large": partial(work, 10 * size)}
        small, large = best_times(jobs, 3).values()
        less, more = map(_peak_bytes, jobs.values())
        cells = f"{size:,} → {10 * size:,}", duration(large), f"{large / small:.1f}"
        rows.append([name, *cells, f"{more / 2**20:.1f} MB", f"{more / less:.1f}"])
    return table(["Work", "Size", "Larger time", "÷ smaller", "Larger memory", "÷ smaller"], rows)
