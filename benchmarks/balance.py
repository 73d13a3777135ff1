"""Studies of the eight units in scripts/roster/. Each is timed as a whole new process."""

import compileall
import csv
import json
import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.timing import code_at, duration, table

ROOT = Path(__file__).parents[1]
ROSTER = ROOT / "scripts" / "roster"
RELEASE = "8700448"
EACH = ["--each=A=UNITS", "--each=B=UNITS", "--seed=1", "--json"]

# The release has no study, so its table is a loop. It estimates each cell on every core.
LOOP = """
import json, sys
from gsruntime import Runtime, Source, World
runtime, script, names = Runtime(World()), Source(sys.argv[1]), sys.argv[2:]
options = {"margin": 0.005, "seed": 1, "workers": None}
mean = lambda a, b: float(runtime.odds(script, settings={"A": a, "B": b}, **options).mean)
print(json.dumps({a: {b: mean(a, b) for b in names} for a in names}))
"""


class Timed(NamedTuple):
    seconds: float
    processor_seconds: float
    output: Any

    def row(self, name: str, result: str) -> list[str]:
        return [name, duration(self.seconds), duration(self.processor_seconds), result]


def _timed(folder: Path, *words: str) -> Timed:
    """Python imports gsruntime from the folder in which it runs."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    output = subprocess.check_output([sys.executable, *words], cwd=folder)
    seconds, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    used = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Timed(seconds, used, json.loads(output))


def _study(command: str, script: str, *options: str) -> Timed:
    words = "-m", "gsruntime", "balance", command, str(ROSTER / script), *EACH, *options
    return min((_timed(ROOT, *words) for _ in range(2)), key=lambda timed: timed.seconds)


def _duels_by_the_release() -> Timed:
    """The release cannot read a table, so the units are written into the script."""
    _, *rows = csv.reader((ROSTER / "units.csv").read_text().splitlines())
    units = ", ".join(
        f'"{name}": Unit({", ".join(x if x.isdigit() else json.dumps(x) for x in stats)})'
        for name, *stats, _ in rows
    )
    script = (ROSTER / "duel.gs").read_text().replace('gsTable("units.csv")', f"{{{units}}}")
    with code_at(RELEASE) as release:
        compileall.compile_dir(release / "gsruntime", quiet=1)
        return _timed(release, "-c", LOOP, script, *(row[0] for row in rows))


def _cells(study: Timed) -> list[tuple[str, str, dict[str, float]]]:
    return [(a, b, cell) for a, row in study.output["cells"].items() for b, cell in row.items()]


def _widest(study: Timed) -> str:
    return f"within ±{max(cell['margin'] for _, _, cell in _cells(study)):.2%}"


def report() -> str:
    compileall.compile_dir(ROOT / "gsruntime", quiet=1)
    release, duels = _duels_by_the_release(), _study("matchups", "duel.gs")
    armies = _study("matchups", "army.gs")
    tuned = _study("tune", "duel.gs", "--vary=UNITS.*.hp=5..80", "--aim=50%")
    apart = max(abs(cell["mean"] - release.output[a][b]) for a, b, cell in _cells(duels))
    assert apart < 0.015, f"The two tables of duels differ by {apart:.1%}."
    sooner = f"{release.seconds / duels.seconds:.1f} times sooner"
    furthest = max(abs(rank["mean"] - 0.5) for rank in tuned.output["ranking"])
    rows = [
        release.row("8 × 8 duels, version 0.2", "within ±0.50%"),
        duels.row("8 × 8 duels", f"{_widest(duels)}, {sooner}"),
        armies.row("8 × 8 armies", _widest(armies)),
        tuned.row("Tuning each unit's health", f"every unit within {furthest:.1%} of even"),
    ]
    return table(["Study", "Time", "Processor time", "Result"], rows)
