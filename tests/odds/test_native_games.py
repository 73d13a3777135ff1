"""Real games give the same tally natively as in Python, and hardly ever fall back to Python."""

import random
from contextlib import closing
from pathlib import Path

import pytest

from benchmarks.game import Game
from benchmarks.workloads.games import GAMES
from gsruntime.odds.native.player import NativePlayer

ROOT = Path(__file__).parents[2]
SCRIPTS = ROOT / "scripts"
# Python's plays are the slow part, so the comparison stops after this many of their steps.
COMPARED_STEPS, PLAYS, NO_BUDGET = 600_000, 1000, 2**60

MODULES = {"encounter/data", "encounter/rules", "battle/dex", "mud/_hooks"}
OPTIONS = {
    "mud/bash": {"words": ["Slime"]},
    "mud/give": {"words": ["Bram", "2", "pelt"]},
    "mud/shop": {"words": ["sell", "pelt"], "choose": "default"},
}


def shipped_games():
    for script in sorted(SCRIPTS.rglob("*.gs")):
        name = script.relative_to(SCRIPTS).with_suffix("").as_posix()
        # The dungeon is made of triggers, which the native engine leaves to Python.
        if name in MODULES or name.startswith("dungeon/") or name.endswith("_test"):
            continue
        # The barrow's other scripts need an event, or a player who is in a monster's lair.
        if name.startswith("barrow/") and name != "barrow/_trial":
            continue
        world = next(script.parent.glob("*.toml"), None)
        options = {"choose": "random", "world": world} | OPTIONS.get(name, {})
        yield f"scripts/{name}", Game(script, **options)


EVERY_GAME = GAMES | dict(shipped_games())
EVERY_GAME["encounter with defaults"] = Game(
    SCRIPTS / "encounter/encounter.gs", world=SCRIPTS / "encounter/party.toml"
)
EVERY_GAME["encounter with maps"] = Game(
    ROOT / "benchmarks/workloads/encounter/encounter.gs", settings={"AUTO": 1}
)


@pytest.mark.parametrize("name", EVERY_GAME)
def test_native_plays_match_python_and_rarely_fall_back(name):
    sampler, program = EVERY_GAME[name].prepared()
    sampler.generator.seed(7)
    expected = sampler.play(program.inputs, PLAYS, COMPARED_STEPS)
    state = sampler.generator.getstate()
    assert not expected.ends

    generator = random.Random(7)
    with closing(NativePlayer(sampler, program)) as player:
        found = player.play(generator, expected.played, NO_BUDGET)
        assert (found.results, found.ends) == (expected.results, expected.ends)
        assert generator.getstate() == state
        bails = found.bails + player.play(generator, PLAYS - expected.played, NO_BUDGET).bails

    places = {f"{span.source.name}:{span.line}": times for span, times in bails.items()}
    assert bails.total() <= 1, f"Plays fell back at {places}"
    assert not player.has_given_up, "The engine needed Python so often that it gave up."
