"""The standard library's own tests, and the example scripts."""

import json
from fractions import Fraction
from functools import cache
from math import comb
from pathlib import Path
from random import Random

import pytest

from gsruntime import Runtime, World
from tests.odds.networks import chances

ROOT = Path(__file__).parents[1]
SCRIPTS = ROOT / "scripts"
TWIN_STRIKE = [
    json.loads(line)
    for line in (ROOT / "tests/odds_cases/odds_twin_strike.jsonl").read_text().splitlines()
]


def expected(case):
    return {text: Fraction(chance) for text, chance in case["expect"].items()}


@pytest.mark.parametrize("file", sorted(ROOT.glob("stdlib/*_test.gs")), ids=lambda file: file.name)
def test_the_standard_library(runtime, file):
    verdicts = runtime.test(file)
    assert verdicts and not [f"{x.name}: {x.error}" for x in verdicts if x.error]


def test_every_public_member_is_described(runtime):
    for module in map(runtime.describe, runtime.scripts()):
        assert module.text and not [member.name for member in module.members if not member.text]


@pytest.mark.parametrize("script", sorted(SCRIPTS.glob("*.gs")), ids=lambda file: file.name)
def test_each_example_plays_with_no_set_up(runtime, ada, clock, script):
    run = runtime.start(script, ada, seed=2)
    said = list(run.messages)
    while prompt := run.prompt:
        if prompt.to:
            run = runtime.answer(prompt.id, "1", prompt.to)
        else:
            clock.now = prompt.deadline
            (run,) = runtime.tick()
        said += run.messages
    assert (run.status, run.warnings) == ("done", ()) and said


@pytest.mark.parametrize("game", sorted(file.parent.name for file in SCRIPTS.glob("*/*_test.gs")))
def test_each_game_has_no_warnings_and_passes_its_tests(gsr, game):
    folder = SCRIPTS / game
    file = {"mud": "realm.toml", "barrow": "world.toml"}.get(game)
    world = ["--world", folder / file] if file else []
    assert "0 errors, 0 warnings" in gsr("check", *folder.glob("*.gs")).output
    tested = gsr("test", folder, *world)
    assert tested.exit_code == 0, tested.output


@pytest.mark.parametrize("auto", [0, 1])
def test_the_encounter_plays_alike_with_records_and_with_maps(auto):
    world = World()
    dm, *_ = map(world.add_character, ["DM", "Brena", "Pip", "Oswin", "Zara"])
    runtime = Runtime(world)

    def transcript(folder, seed):
        choose = Random(seed).choice
        run = runtime.start(
            folder / "encounter/encounter.gs",
            dm,
            settings={"AUTO": auto},
            seed=seed,
            npc=lambda prompt: choose(prompt.options),
        )
        assert run.status == "done"
        return [each.text for each in run.messages], run.value

    for seed in range(25):
        assert transcript(SCRIPTS, seed) == transcript(ROOT / "benchmarks/workloads", seed)


def test_the_battle_tells_nothing_until_both_have_chosen(runtime, ada, bram):
    run = runtime.start(SCRIPTS / "battle/battle.gs", ada, answers=["Bram"], seed=1)
    mine, theirs = run.prompts
    assert (mine.to, theirs.to) == (ada, bram)
    assert not runtime.answer(theirs.id, "Surf", bram).messages
    said = [each.text for each in runtime.answer(mine.id, "Razor Leaf", ada).messages]
    assert [line for line in said if " used " in line] == [
        "Venusaur used Razor Leaf!",
        "Blastoise used Surf!",
    ]


@pytest.mark.parametrize(
    ("line", "said", "changes"),
    [
        ("give Bram 2 pel", "Ada gives Bram 2 Pelt.", True),
        ("give Bram 3 pelt", "Bag has 2 Pelt, not 3.", False),
        ("give Bram 2", "Usage: give NAME [COUNT] ITEM", False),
        ("give Bram 0 pelt", "Give at least one.", False),
        ("give Bram ruby", "You have no ruby.", False),
        ("shop buy pot 2 leave", "Coin: 500 → 400", True),
        ("shop buy ruby 1", "Ada has 5g, not 9g.", False),
        ("stats", "| Strength           14 (+2) |", False),
        ("riddle --answer Piano", "Ada got it first!", False),
        ("riddle --answer Canal", "Nobody got it.", False),
    ],
)
def test_the_muds_commands(gsr, line, said, changes):
    command, *words = line.split()
    mud = SCRIPTS / "mud"
    output = gsr("run", mud / f"{command}.gs", *words, "--world", mud / "realm.toml").output
    assert said in output and ("→" in output) == changes


def test_aces_in_a_hand_are_hypergeometric(runtime, ada):
    assert chances(runtime.odds(SCRIPTS / "mud/_aces_odds.gs", ada)) == {
        str(n): Fraction(comb(4, n) * comb(48, 5 - n), comb(52, 5)) for n in range(5)
    }


def test_twin_strike_draws_the_articles_eight_builds(runtime, ada):
    series = runtime.odds_series(SCRIPTS / "twin_strike.gs", ada)
    assert [(each.label, chances(each)) for each in series] == [
        (case["name"], expected(case)) for case in TWIN_STRIKE[:8]
    ]


@pytest.mark.parametrize(
    ("case", "quarry", "decided_by"), [(8, 8, "third"), (10, 6, "lowest"), (11, 6, "third")]
)
def test_the_articles_two_slips_are_settings(runtime, ada, case, quarry, decided_by):
    settings = {"LATE_QUARRY": quarry, "DECIDED_BY": decided_by}
    odds = runtime.odds(
        SCRIPTS / "twin_strike.gs", ada, answers=["Confounding Arrows"], settings=settings
    )
    assert chances(odds) == expected(TWIN_STRIKE[case])


def test_the_duel_against_a_recurrence(runtime, ada):
    @cache
    def wins(mine, theirs):
        """Ada, to move, hits on 7 or more; Bram on 9 or more. Both slash for 1d4."""
        p, q = Fraction(14, 20), Fraction(12, 20)

        def hit_back(left):
            return sum(wins(mine - d, left) for d in range(1, 5) if d < mine) / Fraction(4)

        def after_hit(left):
            return 1 if left <= 0 else q * hit_back(left) + (1 - q) * wins(mine, left)

        landed = sum(after_hit(theirs - d) for d in range(1, 5)) / Fraction(4)
        return (p * landed + (1 - p) * q * hit_back(theirs)) / (1 - (1 - p) * (1 - q))

    odds = runtime.odds(SCRIPTS / "duel.gs", ada, always={"Ada": ["Slash"], "Bram": ["Slash"]})
    assert odds.probability(ada) == wins(10, 10)
    drinking = {"Ada": ["Drink", "Slash"], "Bram": ["Slash"]}
    assert runtime.odds(SCRIPTS / "duel.gs", ada, always=drinking).probability(ada) > wins(10, 10)


def test_each_ring_beats_the_last_against_the_gnoll(runtime, ada):
    run = runtime.start(SCRIPTS / "gnoll.gs", ada)
    told = [float(each.text.split()[4].rstrip("%")) for each in run.messages if each.to]
    assert told == sorted(set(told)) and len(told) == 6
    odds = runtime.odds(SCRIPTS / "gnoll.gs", ada, settings={"RING": 3})
    assert round(float(odds.probability("hero")) * 100, 2) == told[3]


def test_poison_ticks_on_the_clock(runtime, world, ada, bram, clock):
    runtime.start(SCRIPTS / "poison.gs", ada, variables={"TARGET": bram}, rolls=[3])
    seen = []
    for _ in range(4):
        clock.now += 10
        runtime.tick()
        seen.append(world.sheet(bram)["Health.Health"])
    assert seen == ["7", "5", "4", "4"]


@pytest.mark.parametrize(
    ("health", "attack"), [(2, "jab"), (4, "club"), (9, "smash"), (50, "club")]
)
def test_the_monster_picks_by_the_odds(health, attack):
    world = World()
    victim = world.add_character("Ada", {"Health.Health": health})
    assert Runtime(world).start(SCRIPTS / "monster.gs", victim).variables["attack"] == attack


def test_a_parry_strikes_back(runtime, world, ada):
    answers = iter(["Bram", "Parry"])
    runtime.start(SCRIPTS / "riposte.gs", ada, rolls=[8, 3], npc=lambda _: next(answers))
    assert world.sheet(ada)["Health.Health"] == "7"


def test_pig_against_value_iteration(runtime, ada, bram):
    goal = 12
    states = [(i, j, k) for i in range(goal) for j in range(goal) for k in range(goal - i)]
    wins = dict.fromkeys(states, 0.5)
    for _ in range(60):
        for i, j, k in states:
            roll = (1 - wins[j, i, 0] + sum(wins.get((i, j, k + d), 1) for d in range(2, 7))) / 6
            wins[i, j, k] = max(roll, 1 - wins[j, i + k, 0]) if k else roll
    best = runtime.best(SCRIPTS / "pig.gs", ada, max=ada, min=bram, settings={"GOAL": goal})
    assert float(best.value) == pytest.approx(wins[0, 0, 0], abs=1e-9)


def test_only_the_kick_is_useless_in_the_healing_duel(runtime, ada, bram):
    best = runtime.best(SCRIPTS / "healing_duel.gs", ada, max=ada, min=bram)
    assert [each.never_best for each in best.advice] == [("Kick",), ("Kick",)]


def test_the_rosters_duel_is_even_between_equals(runtime):
    odds = runtime.odds(
        SCRIPTS / "roster/duel.gs", settings={"A": "Mage", "B": "Mage"}, within=1e-9
    )
    assert odds.mean == pytest.approx(0.5)
