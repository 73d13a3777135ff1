"""A cold `gsr run combat`, beside a process that only imports lark and attrs."""

import compileall
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import gsruntime
from benchmarks.timing import best_times, duration, table

PEER = '`python -c "import lark, attrs"`'
FIGHT = [Path(sys.executable).with_name("gsr"), "run", "combat", "--answer=1", "--answer=Block"]
_run = partial(subprocess.run, check=True, capture_output=True)


def _first_ever() -> None:
    with tempfile.TemporaryDirectory() as empty:
        _run(FIGHT, env=os.environ | {"XDG_CACHE_HOME": empty})


def report() -> str:
    # pip does this on installing, as it did for the peer.
    compileall.compile_dir(Path(gsruntime.__file__).parent, quiet=1)
    jobs = {
        PEER: partial(_run, [sys.executable, "-c", "import lark, attrs"]),
        "`gsr run combat`": partial(_run, FIGHT),
        "Its first run ever, which builds the parser's tables": _first_ever,
    }
    times = best_times(jobs, 25)
    rows = ([name, duration(t), f"{t / times[PEER]:.2f}"] for name, t in times.items())
    return table(["Process", "Time", "÷ the imports"], rows)
