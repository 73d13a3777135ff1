"""`gsr serve` on SQLite, beside release 0.2: telnet players attacking each other.

Players go in pairs. Each sends a command every two seconds, in turn `attack PARTNER` and
`answer Block`. An attack is timed until the partner sees the question, and an answer until the
player sees the blow. The two releases' servers are played in turns, a few seconds at a time, so
that drift in the machine's speed hits both alike.
"""

import asyncio
import gc
import os
import random
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median, quantiles

from benchmarks.timing import code_at, duration, peak_megabytes, table
from gsruntime import Runtime, World
from gsruntime.adapters.telnet.accounts import hashed

ROOT, RELEASE = Path(__file__).resolve().parents[1], "8700448"
PLAYERS, PERIOD = 1000, 2.0
# In one round, each player attacks once and answers once.
ROUNDS = 2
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


async def _fight(one: Player, other: Player, times: list[float], rounds: int) -> None:
    started = time.monotonic() + random.uniform(0, PERIOD)
    for turn in range(4 * rounds):
        await asyncio.sleep(started + turn * PERIOD / 2 - time.monotonic())
        if turn % 2 == 0:
            times.append(await one.timed(f"attack {other.name}", other, "attacks you"))
        else:
            times.append(await other.timed("answer Block", other, f"{other.name}'s shield"))
            one, other = other, one


async def _spin(player: Player) -> None:
    while True:
        await player.timed("spin", player, "steps limit")


async def _crowd(port: int, size: int) -> list[Player]:
    players: list[Player] = []
    for start in range(0, size, 100):
        names = (f"P{at}" for at in range(start, min(size, start + 100)))
        players += await asyncio.gather(*(_logged_in(port, name) for name in names))
    return players


def _processor_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


class Server:
    """A running `gsr serve`, and what has been measured of it."""

    def __init__(self, port: int, pid: int) -> None:
        self.port, self.pid = port, pid
        self.times: list[float] = []
        self.processor_seconds = 0.0

    async def play(self, players: Sequence[Player]) -> None:
        # The players' own collections would count as the server's delay.
        gc.disable()
        before = _processor_seconds(self.pid)
        pairs = zip(players[::2], players[1::2], strict=True)
        await asyncio.gather(*(_fight(*pair, self.times, ROUNDS) for pair in pairs))
        self.processor_seconds += _processor_seconds(self.pid) - before
        gc.enable()

    def figures(self) -> list[str]:
        each = self.processor_seconds / len(self.times)
        times = median(self.times), quantiles(self.times, n=100)[98], each
        return [*map(duration, times), f"{peak_megabytes(self.pid)} MB"]


async def _play(servers: Sequence[Server], size: int, heavy: bool) -> None:
    crowds = {server: await _crowd(server.port, size) for server in servers}
    heavies = [await _logged_in(server.port, "Heavy") for server in servers if heavy]
    spinners = [asyncio.create_task(_spin(player)) for player in heavies]
    # Two servers go in the order A B B A, which cancels a steady drift.
    for server in [*servers, *reversed(servers)] if servers[1:] else servers:
        await server.play(crowds[server])
    for spinner in spinners:
        spinner.cancel()
    for players in (*crowds.values(), heavies):
        for player in players:
            player.transport.close()


def _populate(location: str, size: int, room: int, waiting: int) -> None:
    with World(location) as world, world.transaction():
        for at, name in enumerate([*(f"P{at}" for at in range(size)), "Heavy"]):
            who = world.add_character(name, {"Health.Health": 10**6}, place=f"room {at // room}")
            world.set_private(who, {"password": hashed(PASSWORD, b"salt", CHEAP)})
        if waiting:
            # Nobody answers these, so copies of one run's row will do, forty to a character.
            run = Runtime(world).start("combat", who, variables={"TARGET": who})
            row = world.runs.load(run.id)
            sources = world.runs.sources(row.program) if row else None
            assert row and sources
            for at in range(waiting):
                far = f"far {at // 40}"
                world.runs.save(row._replace(id=os.urandom(6).hex(), caller=far, to=far), sources)


@contextmanager
def _server(code: Path, *population: int) -> Iterator[Server]:
    """The code in this folder both fills the world and serves it."""
    with tempfile.TemporaryDirectory() as name:
        db, log = f"{name}/arena.db", Path(name, "log")
        Path(name, "spin.gs").write_text("while (true) {}")
        env = os.environ | {"PYTHONPATH": f"{code}{os.pathsep}{ROOT}"}
        fill = [sys.executable, "-m", "benchmarks.load", db, *map(str, population)]
        subprocess.run(fill, env=env, cwd=name, check=True)
        serve = [sys.executable, "-m", "gsruntime", "serve", "--port", "0", "--db", db]
        serve += ["--scripts", name, "--max-connections", str(2 * PLAYERS)]
        with log.open("w") as errors:
            process = subprocess.Popen(serve, stderr=errors, env=env, cwd=name)
        try:
            while not (port := re.search(r"port (\d+)", log.read_text())):
                assert process.poll() is None, log.read_text()
                time.sleep(0.1)
            yield Server(int(port[1]), process.pid)
        finally:
            process.kill()
            process.wait()


def _measure(
    size: int,
    what: str,
    release: Path | None = None,
    *,
    room: int = 10,
    waiting: int = 0,
    heavy: bool = False,
) -> list[list[str]]:
    """Return this code's row of the table, after the row of the `release` if there is one."""
    codes = {RELEASE: release, "This one": ROOT} if release else {"This one": ROOT}
    with ExitStack() as stack:
        servers = [stack.enter_context(_server(x, size, room, waiting)) for x in codes.values()]
        asyncio.run(_play(servers, size, heavy))
        ratios = [x.processor_seconds / servers[0].processor_seconds for x in servers]
        return [
            [name, f"{size:,}", what, *server.figures(), f"{ratio:.2f}" if release else ""]
            for name, server, ratio in zip(codes, servers, ratios, strict=True)
        ]


def report() -> str:
    # A socket for each player, here and in the server, is more than the usual 1,024 files.
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(4 * PLAYERS, most), most))
    with code_at(RELEASE) as release:
        rows = _measure(PLAYERS, "Ten to a place", release)
    rows += _measure(PLAYERS, "With an endless script, again and again", heavy=True)
    rows += _measure(PLAYERS, f"With {WAITING:,} waiting runs", waiting=WAITING)
    rows += _measure(PLAYERS // 2, "All in one place, each hearing every blow", room=PLAYERS)
    figures = "Median", "p99", "Processor time a command", "Peak memory", f"Time ÷ {RELEASE}'s"
    return table(["Release", "Players", "Setting", *figures], rows)


if __name__ == "__main__":
    _populate(sys.argv[1], *map(int, sys.argv[2:]))
