"""released.jsonl has random formulas, with the rolls, text and steps of release 50cf5e0."""

import json
from pathlib import Path

from gsruntime import WORLD, Limits, Runtime, Source, World
from gsruntime.language.builtins.context import Context
from gsruntime.values.dice.notation import parse_notation

LINES = Path(__file__).with_name("released.jsonl").read_text(encoding="utf-8").splitlines()
BOTH = Source("return [gsRoll(text), gsRoll(text), gsRollDetail(text), gsRand(1, 1000000)];")
THRICE = Source("return gsRoll(text) + gsRoll(text) + gsRoll(text);")


def test_released_formulas_roll_the_same_dice_in_the_same_order(monkeypatch):
    # A replay rolls even those that a new run would refuse as unclear.
    monkeypatch.setattr(Context, "_refuses_unclear_roll", lambda _: False)
    runtime = Runtime(World())
    for seed, line in enumerate(LINES):
        text, value, _ = json.loads(line)
        assert runtime.start(BOTH, WORLD, variables={"text": text}, seed=seed).value == value, text


def test_released_formulas_take_no_more_steps():
    for seed, line in list(enumerate(LINES))[::5]:
        text, _, steps = json.loads(line)
        runtime = Runtime(World(), limits=Limits(steps=steps))
        error = runtime.start(THRICE, WORLD, variables={"text": text}, seed=seed).error
        assert not error or parse_notation(text, Limits()).doubt, text
