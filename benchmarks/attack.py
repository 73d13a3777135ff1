"""One whole attack through the public API, beside the same rules in plain Python.

The two attacks in memory are also timed against the latest release.
"""

import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import median

from benchmarks.attacker import CALLBACK, HEALTH, STORED, new_attack, repeat
from benchmarks.timing import best_times, code_at, duration, table
from gsruntime import World
from gsruntime.play.recorder import Recorder
from tests.databases import running_postgres

PYTHON = "Plain Python"
SQLITE, UNLOGGED = "SQLite, stored and replayed", "SQLite, with no log written"
ROOT, RELEASE = Path(__file__).resolve().parents[1], "8700448"
_TURNS = 200
Sheets = dict[str, dict[str, int]]


def _plain_attack(
    sheets: Sheets, attacker: str, ask: Callable[[str, str, Sequence[str]], str]
) -> list[str]:
    """stdlib/combat.gs, as a game would write it with no runtime."""
    target = ask(attacker, "Whom do you attack?", [name for name in sheets if name != attacker])
    defence = ask(target, f"{attacker} attacks you! How do you defend?", ["Dodge", "Block"])
    mine, theirs, natural = sheets[attacker], sheets[target], random.randint(1, 20)
    if defence == "Dodge" and random.randint(1, 20) + theirs["Agility"] > natural + mine["Attack"]:
        return [f"/me swings at {target}, who dodges."]
    damage = random.randint(1, 6) * (2 if natural == 20 else 1)
    if defence == "Block":
        damage = max(1, damage - theirs["Block"])
    verb = "lands a mighty blow on" if natural == 20 else "hits"
    shield = "'s shield" if defence == "Block" else ""
    theirs["Health"] = max(0, theirs["Health"] - damage)
    said = [f"/me {verb} {target}{shield} for {damage} damage."]
    return said if theirs["Health"] else [*said, f"{target} is defeated!"]


def _python() -> Callable[[], object]:
    sheets = {name: {"Attack": 3, "Agility": 1, "Block": 2, "Health": HEALTH} for name in "AB"}
    picks = cycle((0, 0, 0, 1))
    return partial(_plain_attack, sheets, "A", lambda who, text, options: options[next(picks)])


class _NoLog(Recorder):
    def slice(self, *_: object) -> None:
        pass


def _ours(world: World, *, stored: bool, logged: bool = True) -> Callable[[], object]:
    runtime, attack = new_attack(world, stored=stored)
    if not logged:
        runtime._engine.recorder = _NoLog(runtime._adapter)
    return attack


def _against_the_release() -> str:
    """Each version plays in its own process. They take turns, so that drift hits both alike."""
    command = [sys.executable, ROOT / "benchmarks/attacker.py"]
    start = partial(subprocess.Popen, command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def seconds(process: subprocess.Popen[bytes], name: str) -> float:
        assert process.stdin and process.stdout
        process.stdin.write(f"{name}\n".encode())
        process.stdin.flush()
        return float(process.stdout.readline())

    rows = []
    with code_at(RELEASE) as release, ExitStack() as stack:
        processes = [
            stack.enter_context(start(env=os.environ | {"PYTHONPATH": str(tree)}))
            for tree in (ROOT, release)
        ]
        for name in (CALLBACK, STORED):
            turns = [[seconds(each, name) for each in processes] for _ in range(_TURNS)]
            times = (duration(median(each)) for each in zip(*turns, strict=True))
            rows.append([name, *times, f"{median(new / old for new, old in turns):.2f}"])
    return table(["Attack", "Processor time", f"At {RELEASE}", f"÷ {RELEASE}"], rows)


def report() -> str:
    with running_postgres() as postgres, tempfile.TemporaryDirectory() as folder:
        sqlite, server = World(Path(folder) / "game.db"), World(postgres.new_database())
        bare = World(Path(folder) / "bare.db")
        # Batches of about equal time, so that a noisy machine disturbs each as often.
        attacks = {
            PYTHON: (_python(), 4000),
            CALLBACK: (_ours(World(), stored=False), 200),
            STORED: (_ours(World(), stored=True), 40),
            UNLOGGED: (_ours(bare, stored=True, logged=False), 4),
            SQLITE: (_ours(sqlite, stored=True), 4),
            "PostgreSQL, stored and replayed": (_ours(server, stored=True), 4),
        }
        with sqlite, bare, server:
            best = best_times({name: partial(repeat, *attacks[name]) for name in attacks}, 300)
    each = {name: best[name] / count for name, (_, count) in attacks.items()}
    rows = ([name, duration(t), f"{t / each[PYTHON]:,.1f}"] for name, t in each.items())
    share = f"The log is {1 - each[UNLOGGED] / each[SQLITE]:.0%} of an attack's time on SQLite."
    return table(["Attack", "Time", "÷ Python"], rows) + f"\n\n{share}\n\n{_against_the_release()}"
