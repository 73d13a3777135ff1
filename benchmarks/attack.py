"""One whole attack through the public API, beside the same rules in plain Python."""

import random
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle
from pathlib import Path

from benchmarks.timing import best_times, duration, table
from gsruntime import Runtime, World
from gsruntime.play.recorder import Recorder
from tests.databases import running_postgres

PYTHON = "Plain Python"
SQLITE, UNLOGGED = "SQLite, stored and replayed", "SQLite, with no log written"
HEALTH = 10**9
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
    ada, bram = world.load_sample().characters()
    world.set(bram, {"Health.Health": HEALTH})
    runtime, picks = Runtime(world), cycle((0, 0, 0, 1))
    if not logged:
        runtime._engine.recorder = _NoLog(runtime._adapter)
    if not stored:
        return partial(runtime.start, "combat", ada, npc=lambda asked: asked.options[next(picks)])

    def attack() -> None:
        run = runtime.start("combat", ada)
        while prompt := run.prompt:
            run = runtime.answer(prompt.id, prompt.options[next(picks)], prompt.to or ada)
        assert run.messages

    return attack


def _repeat(attack: Callable[[], object], count: int) -> None:
    for _ in range(count):
        attack()


def report() -> str:
    with running_postgres() as postgres, tempfile.TemporaryDirectory() as folder:
        sqlite, server = World(Path(folder) / "game.db"), World(postgres.new_database())
        bare = World(Path(folder) / "bare.db")
        # Batches of about equal time, so that a noisy machine disturbs each as often.
        attacks = {
            PYTHON: (_python(), 4000),
            "In memory, answered by a callback": (_ours(World(), stored=False), 200),
            "In memory, stored and replayed": (_ours(World(), stored=True), 40),
            UNLOGGED: (_ours(bare, stored=True, logged=False), 4),
            SQLITE: (_ours(sqlite, stored=True), 4),
            "PostgreSQL, stored and replayed": (_ours(server, stored=True), 4),
        }
        with sqlite, bare, server:
            best = best_times({name: partial(_repeat, *attacks[name]) for name in attacks}, 300)
    each = {name: best[name] / count for name, (_, count) in attacks.items()}
    rows = ([name, duration(t), f"{t / each[PYTHON]:,.1f}"] for name, t in each.items())
    share = f"The log is {1 - each[UNLOGGED] / each[SQLITE]:.0%} of an attack's time on SQLite."
    return table(["Attack", "Time", "÷ Python"], rows) + f"\n\n{share}"
