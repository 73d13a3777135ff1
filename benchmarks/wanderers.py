"""A tick in a world of 2,000 rooms and 5,000 wandering monsters, and in one a tenth of the size.

Every monster has a timer. They are spawned at even intervals of a clock that the benchmark sets, so
it can make any number of them due.
"""

import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from benchmarks.timing import duration, table
from gsruntime import Runtime, Source, World

SIZES = (200, 500), (2_000, 5_000)
DUE = 0, 10, 100
ROUNDS = 4
_PERIOD = 10_000
_WANDER = "gsMove(CALLER, gsPick(gsValues(gsExits(gsPlace(CALLER)))));"
_SPAWN = Source('gsSpawn("Goblin", room);')


def _world_file(rooms: int) -> str:
    steps = {"east": 1, "west": -1, "north": 20, "south": -20}
    lines = ["[characters.Ada]", "[templates.Goblin]", "Health.Health = 7", "[triggers]"]
    lines += [f'Goblin = {{ script = "_wander", on = "every {_PERIOD}" }}', "[exits]"]
    for room in range(rooms):
        exits = ", ".join(f'{way} = "room{(room + step) % rooms}"' for way, step in steps.items())
        lines.append(f"room{room} = {{ {exits} }}")
    return "\n".join(lines)


class Game:
    """A world in which one more monster is due each second."""

    def __init__(self, world: World, folder: Path, rooms: int, monsters: int) -> None:
        (folder / "_wander.gs").write_text(_WANDER)
        (folder / "world.toml").write_text(_world_file(rooms))
        ada = world.load(folder / "world.toml").character("Ada")
        self._now = 1.0
        self._runtime = Runtime(world, path=[folder], clock=lambda: self._now)
        with world.transaction():
            for at in range(monsters):
                run = self._runtime.start(_SPAWN, ada, variables={"room": f"room{at % rooms}"})
                assert run.status == "done", run.error
                self._now += 1
        self._now = _PERIOD + 0.5
        self.tick(1)

    def tick(self, due: int) -> float:
        """Play this many monsters' turns in one tick. Return the processor time."""
        self._now += due
        started = time.process_time()
        runs = self._runtime.tick(seconds=None)
        taken = time.process_time() - started
        assert [run.status for run in runs] == ["done"] * due
        return taken


def _rows(store: str) -> Iterator[list[str]]:
    with ExitStack() as stack:
        games = []
        for size in SIZES:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            world = stack.enter_context(World(folder / "game.db" if store == "SQLite" else None))
            games.append(Game(world, folder, *size))
        for due in DUE:
            rounds = [[game.tick(due) for game in games] for _ in range(ROUNDS)]
            small, large = map(min, zip(*rounds, strict=True))
            yield [store, str(due), duration(small), duration(large), f"{large / small:.2f}"]


def report() -> str:
    sizes = (f"{rooms:,} rooms, {monsters:,} monsters" for rooms, monsters in SIZES)
    rows = [*_rows("Memory"), *_rows("SQLite")]
    return table(["World", "Due", *sizes, "Larger ÷ smaller"], rows)
