"""Whole games played through `Runtime.start` with limits on, beside the same rules in plain Python.

Each version plays the same seeds in turn. A seed's time is its best over the turns, which leaves
out most of a busy machine's noise.
"""

import random
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from statistics import geometric_mean

from lupa.lua54 import LuaRuntime

from benchmarks.timing import duration, table
from benchmarks.workloads.encounter import plain
from benchmarks.workloads.games import BOARD
from gsruntime import Runtime, World

WITH_MAPS = Path(__file__).with_name("workloads") / "encounter"
WITH_RECORDS = Path(__file__).parents[1] / "scripts" / "encounter"
SEEDS, TURNS = 200, 10
# Plays one game from a seed, and gives its result and the seconds that it took.
Play = Callable[[int], tuple[object, float]]


def _timed(play: Callable[[], object]) -> tuple[object, float]:
    started = time.perf_counter()
    return play(), time.perf_counter() - started


def _python(game: Callable[[], object]) -> Play:
    def play(seed: int) -> tuple[object, float]:
        random.seed(seed)
        return _timed(game)

    return play


def _gsruntime(script: Path, **settings: int) -> Play:
    world = World()
    runtime, caller = Runtime(world, path=[script.parent]), world.add_character("DM")

    def play(seed: int, name: str = script.stem) -> object:
        run = runtime.start(name, caller, settings=settings, seed=seed)
        assert run.status == "done"
        return run.value

    return lambda seed: _timed(partial(play, seed))


def _seconds(plays: Mapping[str, Play]) -> dict[str, float]:
    """The mean time of one game."""
    times = {name: [] for name in plays}
    for _ in range(TURNS):
        for name, play in plays.items():
            times[name].append([play(seed)[1] for seed in range(SEEDS)])
    return {name: sum(map(min, zip(*x, strict=True))) / SEEDS for name, x in times.items()}


def _board_games() -> str:
    rows, ratios = [], []
    for name, game in BOARD.items():
        theirs, ours = _seconds({"": _python(game.peer), name: _gsruntime(game.script)}).values()
        ratios.append(ours / theirs)
        rows.append([name, duration(theirs), duration(ours), f"{ratios[-1]:.2f}"])
    rows.append(["geometric mean", "", "", f"{geometric_mean(ratios):.2f}"])
    return table(["Game", "Plain Python", "gsruntime", "÷ Python"], rows)


def _encounter() -> str:
    lua = LuaRuntime().execute((WITH_MAPS / "plain.lua").read_text())
    plays: dict[str, Play] = {
        "Plain Python": _python(plain.encounter),
        "gsruntime, with records": _gsruntime(WITH_RECORDS / "encounter.gs", AUTO=1),
        "gsruntime, with maps": _gsruntime(WITH_MAPS / "encounter.gs", AUTO=1),
        "Lua 5.4": lambda seed: _timed(partial(lua, seed)),
    }
    rows, seconds = [], _seconds(plays)
    for name, play in plays.items():
        # The share of victories shows that the versions play the same game.
        won = [play(seed)[0] for seed in range(SEEDS)].count("victory") / SEEDS
        ratio = seconds[name] / seconds["Plain Python"]
        rows.append([name, duration(seconds[name]), f"{ratio:.2f}", f"{won:.0%}"])
    return table(["Encounter", "One fight", "÷ Python", "Victories"], rows)


def report() -> str:
    return f"{_board_games()}\n\n{_encounter()}"
