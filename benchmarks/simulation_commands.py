"""The measures of `simulation.py` that need a new process: waiting, memory and start-up."""

import compileall
import os
import pickle
import pty
import re
import select
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from benchmarks.game import Game
from benchmarks.timing import best_times, code_at, duration, table

ROOT = Path(__file__).parents[1]
RELEASE = "8700448"
GSR = [sys.executable, "-m", "gsruntime"]
MARGIN = re.compile(r"within ±([\d.]+%)")
# The person at the terminal reads the first estimate for this long, and then presses Enter.
READING_SECONDS, MOST_SECONDS = 1.5, 60
SMALL_COMMANDS = {
    "`gsr run combat`": ["run", "combat", "--answer=1", "--answer=Block"],
    '`gsr odds -e "3d6 + 2"`': ["odds", "-e", "3d6 + 2"],
    "`gsr odds combat --of damage`": ["odds", "combat", "--of=damage"],
}

COMPILE = """
import pickle, random, sys, time
import wasmtime
from gsruntime.odds.native.player import NativePlayer
sampler, program = pickle.load(sys.stdin.buffer).prepared()
started = time.perf_counter()
NativePlayer(sampler, program).play(random.Random(1), 1, 2**60)
print(time.perf_counter() - started)
"""
PEAK = """
import pickle, sys
from benchmarks.timing import peak_megabytes
found = pickle.load(sys.stdin.buffer).estimate(int(sys.argv[1]), workers=2)
assert not found.why, found.why
print(peak_megabytes())
"""


def _in_new_process(code: str, game: Game, *arguments: str) -> bytes:
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.check_output(command, input=pickle.dumps(game), cwd=ROOT)


def compile_seconds(game: Game) -> float:
    """The time from the checked script to the end of its first native play, without imports."""
    return min(float(_in_new_process(COMPILE, game)) for _ in range(3))


def peak_of_estimate(game: Game, plays: int) -> int:
    """In megabytes. Native workers are threads, so one process holds all of the memory."""
    return int(_in_new_process(PEAK, game, str(plays)))


def _at_a_terminal(game: Game) -> tuple[float, str]:
    """The seconds until `gsr odds` first shows an estimate, and the last margin that it shows."""
    ours, theirs = pty.openpty()
    command, started = [*GSR, "odds", *game.arguments()], time.perf_counter()
    process = subprocess.Popen(
        command,
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        cwd=ROOT,
        env=os.environ | {"TERM": "xterm"},
    )
    os.close(theirs)
    shown, first, has_pressed = b"", 0.0, False
    # Reading fails once the process has closed the terminal.
    with suppress(OSError):
        while (waited := time.perf_counter() - started) < MOST_SECONDS:
            if first and not has_pressed and waited > first + READING_SECONDS:
                os.write(ours, b"\n")
                has_pressed = True
            if select.select([ours], [], [], 0.05)[0]:
                shown += os.read(ours, 65536)
                if not first and MARGIN.search(shown.decode(errors="replace")):
                    first = time.perf_counter() - started
    process.kill()
    process.wait()
    os.close(ours)
    assert first, f"No estimate was shown: {shown[-500:]!r}"
    return first, MARGIN.findall(shown.decode(errors="replace"))[-1]


def waiting_table(games: Mapping[str, Game]) -> str:
    rows = []
    for name, game in games.items():
        first, margin = _at_a_terminal(game)
        rows.append([name, duration(first), f"±{margin}"])
    return table(["Plain `gsr odds` of", "First estimate", "Final margin"], rows)


def release_table() -> str:
    """Each command is run from the folder of its code, which `python -m` then imports."""
    run, rows = partial(subprocess.run, check=True, capture_output=True), []
    with code_at(RELEASE) as release:
        folders = {"release": release, "this": ROOT}
        for folder in folders.values():
            compileall.compile_dir(folder / "gsruntime", quiet=1)
        for name, words in SMALL_COMMANDS.items():
            jobs = {code: partial(run, [*GSR, *words], cwd=at) for code, at in folders.items()}
            before, after = best_times(jobs, 15).values()
            rows.append([name, duration(before), duration(after), f"{after / before:.2f}"])
    return table(["Command", "Version 0.2", "This version", "÷ version 0.2"], rows)
