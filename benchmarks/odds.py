"""Twelve odds cases beside icepool. Each measurement is a new process, so no cache is warm."""

import gc
import json
import subprocess
import sys
import time
from contextlib import suppress
from fractions import Fraction
from operator import itemgetter
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from benchmarks.timing import duration, peak_megabytes, table

ROOT = Path(__file__).parents[1]
OURS = "gsruntime"
SECONDS_ALLOWED = 20
# Each takes 15 s or more, and is far from icepool's best. Run one by name to see it.
LEFT_OUT = {
    (f"hard/{name}", "map_repeat_inf")
    for name in ("fight-20hp", "fight-50hp", "fight-100hp", "duel-with-potions")
}


def load_grammars() -> float:
    """Gives the seconds that it took. A process does it once."""
    import gsruntime.odds.query  # noqa: F401 - imports are left out of the time on both sides
    from gsruntime import Limits, Source
    from gsruntime.language.syntax.parser import parse
    from gsruntime.values.dice.notation import parse_notation

    started = time.perf_counter()
    parse(Source("1;"), Limits())
    parse_notation("1d1k", Limits())
    return time.perf_counter() - started


def clean_start() -> float:
    """Reads the clock after a full collection, which the imports would otherwise leave due."""
    gc.collect()
    return time.perf_counter()


def _ours(name: str) -> tuple[float, dict[str, Fraction]]:
    from gsruntime import Runtime, Source, World

    files = (ROOT / "tests" / "odds_cases").glob("*.jsonl")
    cases = (json.loads(line) for path in files for line in path.read_text().splitlines())
    source = Source(next(case["source"] for case in cases if case["id"] == name))
    started = clean_start()
    odds = Runtime(World()).odds(source)
    return time.perf_counter() - started, {text: chance for _, text, chance in odds.outcomes}


def _theirs(name: str, variant: str) -> tuple[float, dict[str, Fraction]]:
    from benchmarks.workloads.icepool_baselines import CASES

    started = clean_start()
    die = CASES[name][variant]()
    seconds = time.perf_counter() - started
    return seconds, {str(x): Fraction(n, die.denominator()) for x, n in die.items() if n}


def measure(
    module: str, name: str, variants: list[str], turns: int = 3
) -> dict[str, dict[str, Any] | None]:
    """Each one's best turn, of fewer if it is slow. None if it is refused or takes too long."""
    runs: dict[str, list[dict[str, Any]]] = {variant: [] for variant in variants}
    for turn in range(turns):
        for variant, done in runs.items():
            if not turn or (done and sum(run["seconds"] for run in done) < 1.5):
                command = [sys.executable, "-m", module, name, variant]
                with suppress(subprocess.SubprocessError):
                    done.append(
                        json.loads(
                            subprocess.check_output(command, cwd=ROOT, timeout=SECONDS_ALLOWED)
                        )
                    )
    return {
        variant: min(done, key=itemgetter("seconds"), default=None)
        for variant, done in runs.items()
    }


def report() -> str:
    from benchmarks.workloads.icepool_baselines import CASES

    rows, speedups = [], []
    for name, every in CASES.items():
        variants = [variant for variant in every if (name, variant) not in LEFT_OUT]
        results = measure("benchmarks.odds", name, [OURS, *variants])
        ours = results[OURS]
        assert ours
        first_use = ours["seconds"] + ours["grammars"]
        cells = [
            name,
            duration(ours["seconds"]),
            duration(first_use),
            f"{ours['megabytes']} MB",
        ]
        as_stated = []
        for variant in variants:
            theirs = results[variant]
            assert theirs is None or theirs["odds"] == ours["odds"], (name, variant)
            seconds, more = (theirs["seconds"], "") if theirs else (SECONDS_ALLOWED, "over ")
            rows.append(
                [
                    *cells,
                    variant,
                    more + duration(seconds),
                    f"{more}{seconds / ours['seconds']:.2f}",
                ]
            )
            cells = [""] * len(cells)
            as_stated += [] if variant.startswith("hand_") else [seconds]
        speedups.append([min(as_stated) / each for each in (ours["seconds"], first_use)])
    ready, first = (geometric_mean(column) for column in zip(*speedups, strict=True))
    rows.append(
        [
            "geometric mean",
            "",
            "",
            "",
            "fastest but `hand_`",
            "",
            f"{ready:.2f} ({first:.2f} on first use)",
        ]
    )
    header = [
        "Case",
        OURS,
        "On first use",
        "Peak memory",
        "icepool variant",
        "icepool",
        "icepool ÷ gsruntime",
    ]
    return table(header, rows)


# One measurement, in the process that `measure` starts.
if __name__ == "__main__":
    case, chosen = sys.argv[1:]
    grammars = load_grammars() if chosen == OURS else 0
    took, found = _ours(case) if chosen == OURS else _theirs(case, chosen)
    exact = {text: [hex(x) for x in chance.as_integer_ratio()] for text, chance in found.items()}
    print(
        json.dumps(
            {"seconds": took, "grammars": grammars, "odds": exact, "megabytes": peak_megabytes()}
        )
    )
