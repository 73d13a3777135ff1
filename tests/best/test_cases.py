"""Known games: their values, and their saved policies in odds and in live play."""

import json
from fractions import Fraction
from pathlib import Path

import pytest

from gsruntime import Policy, Runtime, Source, World

FILES = [Path(__file__).with_name(name) for name in ("best.jsonl", "unseen.jsonl")]
LINES = [line for each in FILES for line in each.read_text(encoding="utf-8").splitlines()]
CASES = {case["id"].rpartition("/")[2]: case for case in map(json.loads, LINES)}
SLOW = {"pig-100", "liars-dice-d6"}
SLOW_IN_ODDS = {"pig-solitaire", "pig-25", "endless-mine", "five-of-a-kind", "shut-the-box"}


def table(*names):
    world = World().load_sample()
    return Runtime(world), *map(world.character, names)


@pytest.mark.parametrize("name", [name for name in CASES if name not in SLOW])
def test_a_known_game(name, tmp_path):
    case, (runtime, ada, bram) = CASES[name], table("Ada", "Bram")
    script, value = Source(case["source"]), Fraction(case.get("value", case.get("close")))
    options = {key: case[key] for key in ("max", "min", "hidden", "of") if key in case}
    # This script never shows the bids, but its known value is for players who have seen them.
    best = runtime.best(script, ada, all_knowing=name == "goofspiel-4", **options)
    if "value" in case:
        assert best.exact and best.value == value
    assert abs(best.value - value) < 1e-9 and best.high - best.low < 2e-9
    if "first" in case:
        assert [each.option for each in best.first if each.chance] == case["first"]
    assert not (case.get("must_end") and best.never_ends)

    best.policy.save(tmp_path / "policy.json")
    policy = Policy.load(tmp_path / "policy.json")
    if name not in SLOW_IN_ODDS:
        odds = runtime.odds(script, ada, of=case.get("of"), policy=policy)
        assert abs(sum(Fraction(x.value) * x.chance for x in odds.outcomes) - value) < 1e-9

    for seed in range(0 if best.never_ends or name == "long-streak" else 2):
        hooked = runtime.start(script, ada, seed=seed, npc=policy.npc(ada, bram))
        run = runtime.start(script, ada, seed=seed)
        while prompt := run.prompt:
            run = runtime.answer(prompt.id, runtime.best_answer(prompt, policy), prompt.to)
        assert hooked.status == run.status == "done"
        assert hooked.value == run.value
