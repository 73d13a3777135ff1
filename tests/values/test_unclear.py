"""Hints keep a roll's meaning, and gsRoll refuses what is ambiguous without harming old runs."""

import random
from contextlib import contextmanager

import pytest

from gsruntime import WORLD, Confinement, Runtime, ScriptError, Source, World
from gsruntime.values.dice import notation
from gsruntime.values.dice import warnings as doubts
from tests import fuzzing

RUNTIME = Runtime(World())
ROLL = Source("return gsRoll(text);")


def mistakes(chance):
    """Unclear rolls, each with all that its writer could have meant."""
    n, s, k, t = (chance.randint(*x) for x in ((3, 4), (6, 10), (1, 4), (5, 6)))
    dice, high = f"{n}d{s}", s + 1 + k
    return {
        f"{k}+1d20>={t}": [f"(1d20+{k})>={t}", f"(1d20>={t})+{k}"],
        f"{dice}<{high}": [f"{dice}+0<={high - 1}"],
        f"{dice}<={high}+{k}": [f"{dice}+0<={high + k}"],
        f"{dice}>=({t - 1}+1)": [f"{dice}>{t - 1}", f"{dice}+0>={t}"],
        f"{dice} >= {t}": [f"{dice}>{t - 1}", f"{dice}+0>={t}"],
        f"{dice}ro<1+{k}": [f"{dice}ro1+{k}"],
        f"{dice}!>{s}": [f"{dice}!"],
        f"{dice}+{k} kh2": [f"{dice}kh2+{k}"],
        f"{dice}+{k} !": [f"{dice}!+{k}"],
        f"{dice} drop lowest": [f"{dice}kh{n - 1}"],
        f"{dice} keep highest 2": [f"{dice}kh2"],
        f"{dice} minus {k}": [f"{dice}-{k}"],
        f"{dice} t{t}": [f"{dice}>={t}"],
        f"{dice}x{t}": [f"{dice}*{t}", f"{dice}e{t}"],
        f"{dice}>={t}!": [f"{dice}e>={s}>={t}"],
        f"1d4d{s}": [f"(1d4)d{s}", f"1d4+d{s}"],
        f"d66+{k}": [f"10*d6+d6+{k}", f"d(66)+{k}"],
        f"1d20+{k} plus 2 adv": [f"2d20kh1+{k + 2}"],
    }


def totals(text):
    return [RUNTIME.roll(text, seed=seed).total for seed in range(12)]


@pytest.mark.parametrize("seed", range(5))
def test_every_hint_is_accepted_and_keeps_the_meaning(seed):
    chance = random.Random(seed)
    for text, meanings in mistakes(chance).items():
        repeat, comment = chance.choice(["", "3#"]), chance.choice(["", " # why"])
        with pytest.raises(ScriptError) as caught:
            RUNTIME.roll(repeat + text + comment)
        hints = fuzzing.suggested(caught.value.problem)
        assert sorted(map(totals, hints)) == sorted(totals(repeat + x) for x in meanings), text
        assert all(hint.endswith(comment) for hint in hints), text


def test_hints_for_random_text_are_accepted():
    chance = random.Random(1)
    starts = ["1d20", "3d6", "5+d8", "{2d6}", "(1d4)d6", "2#4W6", "d66", "max(2d4,1)"]
    pieces = (
        "kh1|k|d6|d1|-L|!|e|x2|r<1|ro1|cs>5|>=4|<12|>|f1|+2|+1d4|*0|(1+1)|,000|[a]| | | adv| a|#"
    )
    for _ in range(600):
        more = chance.choices(pieces.split("|"), k=chance.randint(1, 4))
        fuzzing.notation((chance.choice(starts) + "".join(more)).encode())


@pytest.mark.parametrize(
    "text",
    ["5+1d20>=15", "3d6<=12", "4d10 >= 8", "3d10>=(4+3)", "d66", "1d4d6", "6#4d6", "2d6r7+d66"],
)
def test_an_ambiguous_roll_is_refused_in_play_and_in_odds(text):
    given = {"variables": {"text": text}}
    for confinement in (None, Confinement()):
        run = RUNTIME.start(ROLL, WORLD, confinement=confinement, **given)
        assert "is unclear" in run.error.message
    ((problem, chance),) = RUNTIME.odds(ROLL, **given).errors
    assert "is unclear" in problem.message
    assert chance == 1
    inner = RUNTIME.start(Source("return gsMean(gsOdds(gsRoll(text)));"), WORLD, **given)
    assert "is unclear" in inner.error.message


@pytest.mark.parametrize(
    ("text", "total"),
    [("2d10>=11", 0), ("2d6>=1", 2), ("2d6>=13", 0), ("2d6kh2", 7), ("1d6d1", 0), ("2d6*0", 0)],
)
def test_an_edge_value_is_rolled(text, total):
    assert RUNTIME.start(ROLL, WORLD, variables={"text": text}, rolls=[3, 4]).value == total


@pytest.mark.parametrize(("last", "warnings"), [(9, 0), (10, 1)])
def test_check_warns_of_a_roll_that_constants_build(last, warnings):
    text = f'const Integer T = {last} + 1; const String D = 5 + "d10"; gsRoll(D + ">=" + T);'
    assert sum("is unclear" in each.message for each in RUNTIME.check(Source(text))) == warnings


@contextmanager
def rolling_whatever_can_be_read():
    """As releases up to 0.2 did."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(doubts, "find_doubt", lambda *_, **__: ())
        patch.setattr(notation, "_read_cached", notation._read)
        yield


@pytest.mark.parametrize("confinement", [None, Confinement()])
def test_a_waiting_run_keeps_its_unclear_roll_but_gets_no_more(confinement):
    runtime = Runtime(world := World().load_sample())
    ada = world.character("Ada")
    script = Source(
        'Integer a = gsRoll(text) + gsRoll(text); String say = gsGetText(CALLER, "?");'
        'return say == "again" ? gsRoll(text) : a;'
    )
    given = {"variables": {"text": "5+1d20>=15"}, "rolls": [20, 1], "confinement": confinement}
    with rolling_whatever_can_be_read():
        first, second = (runtime.start(script, ada, **given).prompt.id for _ in range(2))
    assert runtime.answer(first, "stop", ada).value == 11
    assert "is unclear" in runtime.answer(second, "again", ada).error.message


def test_a_replay_meets_a_refusal_that_its_run_caught():
    scripts = {"rules": 'String roll(Character who, List words) { return "" + gsRoll(words[0]); }'}
    runtime = Runtime(world := World().load_sample(), loader=scripts.get)
    runtime.script_command("Dice.Roll", "rules.roll")
    ada = world.character("Ada")
    script = Source(
        'Response r = gsAPI(CALLER, "Dice.Roll", ["5+1d20>=15"]); Integer die = 1d6;'
        'gsGetText(CALLER, "?"); return [die, "" + r];'
    )
    die, said = runtime.answer(runtime.start(script, ada, rolls=[4]).prompt.id, "x", ada).value
    assert die == 4
    assert "is unclear" in said
