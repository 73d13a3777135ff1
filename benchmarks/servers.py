"""Commands a second on PostgreSQL, beside the release, and from one server process to four.

Each server is a process that plays whole attacks, of three commands, between two characters of its
own. They share one world, and the log is on. The release's code is taken from git, or from the
folder that the environment's GSR_RELEASE names.
"""

import asyncio
import os
import selectors
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path

from benchmarks.timing import code_at, table
from tests.databases import Postgres, running_postgres

ROOT = Path(__file__).parents[1]
RELEASE = "50cf5e0"
DELAY_SECONDS = 0.002
ROUNDS, SECONDS = 5, 1.0
COMMANDS = 3

# For each line, plays for that many seconds, and prints its attacks and the time that they took.
SERVER = """
import sys, time
from itertools import cycle
from gsruntime import Runtime, World
world, name = World(sys.argv[1]).load_sample(), sys.argv[2]
sheet = {**world.keys(world.character("Bram")), "Health.Health": 10**9}
me, _ = (world.add_character(name + x, sheet, place=name) for x in "ab")
runtime, picks = Runtime(world), cycle((0, 0, 0, 1))
for line in sys.stdin:
    began, attacks = time.perf_counter(), 0
    while time.perf_counter() - began < float(line):
        run = runtime.start("combat", me)
        while prompt := run.prompt:
            run = runtime.answer(prompt.id, prompt.options[next(picks)], prompt.to)
        assert run.messages
        attacks += 1
    print(attacks, time.perf_counter() - began, flush=True)
"""


class Proxy:
    """Holds back each request to the server, and counts the round trips and the bytes sent."""

    def __init__(self, postgres: Postgres, folder: str) -> None:
        self.folder, self.trips, self.sent = folder, 0, 0
        self._server = postgres.folder / ".s.PGSQL.5432"
        # Not the default selector, whose timers are rounded up to a millisecond.
        self._loop = asyncio.SelectorEventLoop(selectors.SelectSelector())
        listening = asyncio.start_unix_server(self._serve, Path(folder) / self._server.name)
        self._loop.run_until_complete(listening)
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    async def _serve(self, asked: asyncio.StreamReader, client: asyncio.StreamWriter) -> None:
        answers, server = await asyncio.open_unix_connection(self._server)
        is_answered = True

        async def forward_answers() -> None:
            nonlocal is_answered
            while data := await answers.read(2**16):
                is_answered = True
                client.write(data)
            client.close()

        answering = asyncio.create_task(forward_answers())
        while data := await asked.read(2**16):
            self.trips, self.sent, is_answered = (
                self.trips + is_answered,
                self.sent + len(data),
                False,
            )
            self._loop.call_later(DELAY_SECONDS, server.write, data)
        self._loop.call_later(DELAY_SECONDS, server.close)
        await answering


class Servers:
    def __init__(self, code: Path, url: str, count: int) -> None:
        self._processes = [
            subprocess.Popen(
                [sys.executable, "-c", SERVER, url, f"Server{at}"],
                cwd=code,
                env=os.environ | {"PYTHONPATH": str(code)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                bufsize=1,
            )
            for at in range(count)
        ]
        self.play(count, 0.3)

    def play(self, count: int, seconds: float) -> tuple[int, float]:
        """Gives the attacks of the first `count` servers, and their commands a second."""
        for process in self._processes[:count]:
            print(seconds, file=process.stdin)
        lines = [x.stdout.readline().split() for x in self._processes[:count] if x.stdout]
        return sum(int(n) for n, _ in lines), sum(COMMANDS * int(n) / float(t) for n, t in lines)

    def close(self) -> None:
        for process in self._processes:
            process.communicate()


@contextmanager
def _release() -> Iterator[Path]:
    given = os.environ.get("GSR_RELEASE")
    with nullcontext(Path(given)) if given else code_at(RELEASE) as folder:
        yield folder


def report() -> str:
    with ExitStack() as stack:
        postgres = stack.enter_context(running_postgres())
        proxy = Proxy(postgres, stack.enter_context(tempfile.TemporaryDirectory()))
        codes = {"The release": stack.enter_context(_release()), "Now": ROOT}
        cases, costs = {}, {}
        for name, code in codes.items():
            far_url = postgres.new_database().replace(str(postgres.folder), proxy.folder)
            near, far = Servers(code, postgres.new_database(), 1), Servers(code, far_url, 4)
            stack.callback(near.close)
            stack.callback(far.close)
            cases[name] = (near, 1), (far, 1), (far, 4)
            proxy.trips = proxy.sent = 0
            attacks = far.play(1, SECONDS)[0]
            costs[name] = f"{proxy.trips / attacks:.1f}", f"{proxy.sent / attacks / 1000:.1f}"
        best = {name: [0.0, 0.0, 0.0] for name in codes}
        for _ in range(ROUNDS):
            for at in range(3):
                for name, rates in best.items():
                    servers, count = cases[name][at]
                    rates[at] = max(rates[at], servers.play(count, SECONDS)[1])
    heads = ["Commands a second", "One server", "One, 2 ms away", "Four, 2 ms away", "Four ÷ one"]
    rows = (
        [name, *(f"{rate:,.0f}" for rate in rates), f"{rates[2] / rates[1]:.1f}", *costs[name]]
        for name, rates in best.items()
    )
    gain = best["Now"][0] / best["The release"][0]
    return (
        table([*heads, "Round trips an attack", "kB sent"], rows)
        + f"\n\nOne server plays {gain:.1f} times the release's commands a second."
    )
