"""`gsr serve` under load: telnet players attacking each other, and a great many waiting runs.

Players go in pairs. Each sends a command every two seconds, in turn `attack PARTNER` and
`answer Block`. An attack is timed until the partner sees the question, and an answer until the
player sees the blow.
"""

import asyncio
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median, quantiles

import psycopg

from benchmarks.timing import duration, peak_megabytes, table
from gsruntime import Limits, Runtime, World
from gsruntime.adapters.telnet.accounts import hashed
from tests.databases import running_postgres

PLAYERS, SECONDS, PERIOD = 500, 30, 2.0
WAITING = 100_000
# Logging in is not what is measured, so the hashes are cheap ones.
PASSWORD, CHEAP = "benchmark", (2, 1, 1)


class Player(asyncio.Protocol):
    def __init__(self, name: str) -> None:
        self.name, self._unread, self._wanted = name, b"", b""
        self._seen: asyncio.Future[None] | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self.transport = transport

    def data_received(self, data: bytes) -> None:
        self._unread = self._unread[-100:] + data
        if self._seen and self._wanted in self._unread:
            self._seen.set_result(None)
            self._seen, self._unread = None, b""

    async def timed(self, line: str, watcher: "Player", text: str) -> float:
        watcher._wanted, watcher._unread = text.encode(), b""
        watcher._seen = seen = asyncio.get_running_loop().create_future()
        started = time.perf_counter()
        self.transport.write(f"{line}\r\n".encode())
        await asyncio.wait_for(seen, 60)
        return time.perf_counter() - started


async def _logged_in(port: int, name: str) -> Player:
    loop = asyncio.get_running_loop()
    _, player = await loop.create_connection(lambda: Player(name), "127.0.0.1", port)
    await player.timed(f"{name}\r\n{PASSWORD}", player, "Here: ")
    return player


async def _fight(one: Player, other: Player, times: list[float]) -> None:
    await asyncio.sleep(random.uniform(0, PERIOD))
    started = time.monotonic()
    for turn in range(int(2 * SECONDS / PERIOD)):
        await asyncio.sleep(started + turn * PERIOD / 2 - time.monotonic())
        if turn % 2 == 0:
            times.append(await one.timed(f"attack {other.name}", other, "attacks you"))
        else:
            times.append(await other.timed("answer Block", other, f"{other.name}'s shield"))
            one, other = (other, one) if turn % 4 == 3 else (one, other)


async def _spin(player: Player) -> None:
    while True:
        await player.timed("spin", player, "steps limit")


async def _crowd(port: int, size: int, heavy: bool) -> list[float]:
    players: list[Player] = []
    for start in range(0, size, 50):
        names = (f"P{at}" for at in range(start, min(size, start + 50)))
        players += await asyncio.gather(*(_logged_in(port, name) for name in names))
    times: list[float] = []
    spinner = asyncio.create_task(_spin(await _logged_in(port, "Heavy"))) if heavy else None
    await asyncio.gather(*(_fight(*players[at : at + 2], times) for at in range(0, size, 2)))
    if spinner:
        spinner.cancel()
    return times


def _populate(location: str, room: int) -> None:
    with World(location) as world, world.transaction():
        for at, name in enumerate([*(f"P{at}" for at in range(PLAYERS)), "Heavy"]):
            who = world.add_character(name, {"Health.Health": 10**6}, place=f"room {at // room}")
            world.set_private(who, {"password": hashed(PASSWORD, b"salt", CHEAP)})


def _add_waiting_runs(location: str) -> None:
    with World(location) as world:
        runtime = Runtime(world, limits=Limits(prompt_seconds=24 * 3600))
        for batch in range(WAITING // 40):
            with world.transaction():
                a, b = (world.add_character(f"{x}{batch}", place=f"far {batch}") for x in "AB")
                for attacker, target in [(a, b), (b, a)] * 20:
                    runtime.start("combat", attacker, variables={"TARGET": target})
    if "://" in location:
        # Otherwise the clean-up after this bulk load falls inside the measurement.
        with psycopg.connect(location, autocommit=True) as connection:
            connection.execute("VACUUM ANALYZE")
            connection.execute("CHECKPOINT")


@contextmanager
def _server(location: str, folder: Path) -> Iterator[tuple[int, int]]:
    (folder / "spin.gs").write_text("while (true) {}")
    command = [sys.executable, "-m", "gsruntime", "serve", "--port", "0", "--db", location]
    with (folder / "log").open("w") as log:
        process = subprocess.Popen([*command, "--scripts", folder], stderr=log)
    try:
        while not (port := re.search(r"port (\d+)", (folder / "log").read_text())):
            assert process.poll() is None
            time.sleep(0.1)
        yield int(port[1]), process.pid
    finally:
        process.terminate()
        process.wait()


def _measure(location: str, folder: Path, size: int, heavy: bool) -> list[str]:
    with _server(location, folder) as (port, pid):
        times = asyncio.run(_crowd(port, size, heavy))
        peak = peak_megabytes(pid)
    p99 = quantiles(times, n=100)[98]
    return [duration(median(times)), duration(p99), f"{peak} MB"]


def report() -> str:
    rows = []
    with running_postgres() as postgres, tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def measure(location: str, size: int, what: str, heavy: bool = False) -> None:
            store = "PostgreSQL" if "://" in location else "SQLite"
            rows.append([store, str(size), what, *_measure(location, folder, size, heavy)])

        stores = {str(folder / "rooms.db"): PLAYERS, postgres.new_database(): PLAYERS // 2}
        for location, size in stores.items():
            _populate(location, room=10)
            measure(location, size, "Ten to a place")
            measure(location, size, "With an endless script, again and again", heavy=True)
            _add_waiting_runs(location)
            measure(location, size, f"With {WAITING:,} waiting runs")
        _populate(location := postgres.new_database(), room=10)
        measure(location, PLAYERS, "Ten to a place")
        _populate(location := str(folder / "crowd.db"), room=PLAYERS)
        measure(location, PLAYERS, "All in one place, each hearing every blow")
    return table(["Store", "Players", "Setting", "Median", "p99", "Server's peak memory"], rows)
