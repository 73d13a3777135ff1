"""Estimates of whole games, beside the same rules in plain Python.

`python -m benchmarks.simulation heist words` measures only those games, in a few seconds each. It
also lists the lines at which their plays fell back to Python.
"""

import random
import sys
import time
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

from lupa.luajit21 import LuaRuntime
from scipy.stats import chi2_contingency

from benchmarks import simulation_commands
from benchmarks.game import Game
from benchmarks.live import WITH_MAPS, WITH_RECORDS
from benchmarks.timing import best_times, duration, table
from benchmarks.workloads.encounter import plain
from benchmarks.workloads.games import BOARD, GAMES, VARIED
from gsruntime import Distribution
from gsruntime.odds.native.player import NativePlayer
from gsruntime.values.source import Span

RECORDS, MAPS = "encounter", "encounter_maps"
ENCOUNTERS = {
    name: Game(Path(folder, "encounter.gs"), plain.encounter, settings={"AUTO": 1})
    for name, folder in ((RECORDS, WITH_RECORDS), (MAPS, WITH_MAPS))
}
ROUNDS, TURN_SECONDS, ESTIMATE_SECONDS = 4, 0.1, 1.0
# The first native plays are slow, since Python is asked once for each new key, prompt and so on.
WARM_UP_PLAYS, WARM_UP_SECONDS = 3000, 2.0
NO_BUDGET = 2**60
# Two samples of the same game differ by more than this allows once in a million runs.
LEAST_P_VALUE = 1e-6
# Plays a game this many times.
Player = Callable[[int], object]


class Speed(NamedTuple):
    """The seconds that one play takes, and where the `played` native plays fell back."""

    peer: float
    native: float
    # This is a whole estimate's time, with its parsing and compiling, divided by its plays.
    whole: float
    played: int
    bails: Counter[Span]
    # If so, Python made all the later plays, which `bails` does not count.
    gave_up: bool

    @property
    def ratio(self) -> float:
        return self.peer / self.native

    @property
    def whole_ratio(self) -> float:
        return self.peer / self.whole


def _seconds(job: Callable[[], object]) -> float:
    return best_times({"": job}, 1)[""]


def _plays_in_a_turn(player: Player) -> int:
    """About how many plays fill a turn. Finding this out also warms the player up."""
    plays = 10
    while (took := _seconds(partial(player, plays))) < TURN_SECONDS / 3:
        plays *= 2
    return max(10, int(plays * TURN_SECONDS / took))


def _seconds_a_play(players: Mapping[str, Player]) -> dict[str, float]:
    plays = {name: _plays_in_a_turn(player) for name, player in players.items()}
    jobs = {name: partial(player, plays[name]) for name, player in players.items()}
    return {name: took / plays[name] for name, took in best_times(jobs, ROUNDS).items()}


def _check_agreement(name: str, found: Distribution, peer: Counter[object]) -> None:
    """A speed means nothing if the two versions play different games."""
    assert not found.errors, f"{name} fails in some plays: {found.errors}"
    plays = found.samples
    common = [outcome for outcome, times in peer.items() if times >= 20]
    rows = [[round(found.probability(x) * plays) for x in common], [peer[x] for x in common]]
    # The last column holds all the rare outcomes. One is added so that it is never empty.
    for row, total in zip(rows, (plays, peer.total()), strict=True):
        row.append(total - sum(row) + 1)
    if rows[1][-1] < 20:
        rows = [[*row[:-2], row[-2] + row[-1]] for row in rows]
    assert chi2_contingency(rows).pvalue > LEAST_P_VALUE, f"{name} differs from its peer: {rows}"


def _speed(name: str, game: Game) -> Speed:
    player, generator = NativePlayer(*game.prepared()), random.Random(1)
    outcomes: Counter[object] = Counter()
    bails: Counter[Span] = Counter()
    played = 0

    def by_hand(plays: int) -> None:
        outcomes.update(game.peer() for _ in range(plays))

    def natively(plays: int) -> None:
        nonlocal played
        found = player.play(generator, plays, NO_BUDGET)
        played += found.played
        bails.update(found.bails)

    deadline = time.perf_counter() + WARM_UP_SECONDS
    while played < WARM_UP_PLAYS and time.perf_counter() < deadline:
        natively(50)
    each = _seconds_a_play({"peer": by_hand, "native": natively})
    player.close()
    started = time.perf_counter()
    found = game.estimate(int(ESTIMATE_SECONDS / each["native"]))
    whole = (time.perf_counter() - started) / found.samples
    _check_agreement(name, found, outcomes)
    return Speed(each["peer"], each["native"], whole, played, bails, player.has_given_up)


def _games_table(speeds: Mapping[str, Speed]) -> str:
    rows = (
        [
            name,
            duration(each.peer),
            duration(each.native),
            f"{each.ratio:.3g}",
            f"{each.whole_ratio:.3g}",
            "gave up" if each.gave_up else f"{each.bails.total() / each.played:.2%}",
        ]
        for name, each in speeds.items()
    )
    header = ["Game", "Plain Python", "gsruntime", "Times as fast", "With its start", "Fell back"]
    return table(header, rows)


def _luajit_ratio() -> float:
    lua = LuaRuntime()
    fight = lua.execute((WITH_MAPS / "plain.lua").read_text())
    # As a bound on speed, it runs without the hook that limits its steps.
    lua.execute("debug.sethook()")
    fights = lua.eval("function(fight, plays) for seed = 1, plays do fight(seed) end end")
    each = _seconds_a_play(
        {
            "peer": lambda plays: [plain.encounter() for _ in range(plays)],
            "lua": partial(fights, fight),
        }
    )
    return each["peer"] / each["lua"]


def _two_cores_ratio(game: Game, plays: int) -> float:
    """A shared machine changes speed from second to second, so each pair is timed back to back."""
    one, two = (partial(game.estimate, plays, cores) for cores in (1, 2))
    return median(_seconds(one) / _seconds(two) for _ in range(7))


def _summary_table(speeds: Mapping[str, Speed]) -> str:
    rows = []
    for kind, games in (("Six board and card games", BOARD), ("Six varied games", VARIED)):
        ratios = {name: speeds[name].ratio for name in games}
        worst = min(ratios, key=ratios.__getitem__)
        rows += [
            [f"{kind}: geometric mean", f"{geometric_mean(ratios.values()):.3g}"],
            [f"{kind}: the worst", f"{ratios[worst]:.3g} ({worst})"],
        ]
    encounter, plays_a_second = ENCOUNTERS[RECORDS], int(1 / speeds[RECORDS].native)
    two_cores = _two_cores_ratio(encounter, 3 * plays_a_second)
    compiling = simulation_commands.compile_seconds(encounter)
    many = 8 * plays_a_second
    peak = simulation_commands.peak_of_estimate(encounter, many)
    rows += [
        ["The encounter with records", f"{speeds[RECORDS].ratio:.3g}"],
        ["The encounter with maps", f"{speeds[MAPS].ratio:.3g}"],
        ["The encounter by hand in LuaJIT, with no limits", f"{_luajit_ratio():.3g}"],
        ["The encounter on two cores ÷ one", f"{two_cores:.2f}"],
        ["Compiling the encounter", duration(compiling)],
        ["Peak memory of the encounter", f"{peak} MB in {many:,} plays"],
    ]
    return table(["Measure", "Result"], rows)


def report() -> str:
    games = GAMES | ENCOUNTERS
    speeds = {name: _speed(name, game) for name, game in games.items()}
    asked = {name: games[name] for name in (RECORDS, "dominion", "tavern")}
    tables = (
        _games_table(speeds),
        _summary_table(speeds),
        simulation_commands.waiting_table(asked),
        simulation_commands.release_table(),
    )
    return "\n\n".join(tables)


def main(names: list[str]) -> None:
    games = GAMES | ENCOUNTERS
    if not set(names).issubset(games):
        sys.exit(f"Name any of: {', '.join(games)}.")
    speeds = {name: _speed(name, games[name]) for name in names or games}
    print(_games_table(speeds))
    for name, speed in speeds.items():
        for span, times in speed.bails.most_common(5):
            place = f"{span.source.name}:{span.line}: {span.text[:60]!r}"
            print(f"{name}: {times:,} of {speed.played:,} plays fell back at {place}")


if __name__ == "__main__":
    main(sys.argv[1:])
