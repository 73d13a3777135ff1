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
_LINE = "Integer f{0}(Integer x) {{ if (x > {0}) return x - 1; return x * 2; }} n += f{0}(1d6);\n"


def _script(code: str) -> Callable[[int], None]:
    runtime, source = Runtime(World(), limits=LIMITS), Source(code)

    def play(size: int) -> None:
        assert runtime.start(source, WORLD, variables={"n": size}).value

    return play


def _source_file(size: int) -> None:
    source = Source("Integer n = 0;" + "".join(map(_LINE.format, range(size // 90))) + "return n;")
    assert Runtime(World(), limits=LIMITS).start(source, WORLD).value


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
        "A list's items: build, change, sort": (_script(_LIST), 50_000),
        "A string's characters: build, split": (_script(_STRING), 80_000),
        "A source file's bytes: compile, run": (_source_file, 25_000),
        "Characters: add, and a tenth attack": (partial(_in_memory, _characters), 2_000),
        "The same in SQLite": (partial(_in_sqlite, _characters), 2_000),
        "Waiting runs: start, tick, answer": (partial(_in_memory, _waiting_runs), 500),
        "The same, in SQLite": (partial(_in_sqlite, _waiting_runs), 500),
    }
    rows = []
    for name, (work, size) in works.items():
        jobs = {"small": partial(work, size), "large": partial(work, 10 * size)}
        small, large = best_times(jobs, 5).values()
        less, more = map(_peak_bytes, jobs.values())
        cells = f"{size:,} → {10 * size:,}", duration(large), f"{large / small:.1f}"
        rows.append([name, *cells, f"{more / 2**20:.1f} MB", f"{more / less:.1f}"])
    return table(["Work", "Size", "Larger time", "÷ smaller", "Larger memory", "÷ smaller"], rows)
