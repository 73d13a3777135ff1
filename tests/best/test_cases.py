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
    best = runtime.best(script, ada, **options)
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


@pytest.mark.parametrize("tells", [False, True])
def test_a_warning_says_when_bids_are_needed_but_never_shown(tells):
    world = World().load_sample()
    telling = 'gsSayAsHUD(CALLER, $"Bids: {bids}");' * tells
    script = Source(f"""
        List players = [CALLER, gsGetCharacter("Bram")];
        List bids = gsAskAll(players, "Bid", ["1", "2"], "1"); {telling}
        return gsGetChoice(CALLER, "What did Bram bid?", ["1", "2"]) == bids[1];""")
    runtime, ada = Runtime(world), world.character("Ada")
    best = runtime.best(script, ada, max="Ada", min="Bram")
    assert best.value == 1
    assert ["face up" in each.message for each in best.warnings] == [True] * (not tells)
    secret = runtime.best(script, ada, max="Ada", min="Bram", hidden="bids")
    assert secret.value == (1 if tells else Fraction(1, 2))
