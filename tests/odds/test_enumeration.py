"""A builtin that rolls needs nothing but its own definition to have exact odds."""

import gc
from fractions import Fraction as F

import pytest

from gsruntime import Limits, Runtime, ScriptError, Source, World
from gsruntime.language.builtins import BUILTINS
from gsruntime.language.builtins.builtin import BuiltinGroup, Effect, KeyName
from gsruntime.language.builtins.context import Context
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Character

group = BuiltinGroup("New")


@group("gsBest", Effect.ROLLS)
def best(run: Context, sides: int) -> int:
    if sides < 1:
        raise Fault("No such die.")
    return max(run.roll(1, sides), 1 + run.draw(sides))


@group("gsStreak", Effect.ROLLS)
def streak(run: Context, each: float) -> float:
    total = 0.0
    while run.draw(2):
        total += each
    return total


@group("gsWear", Effect.ROLLS)
def wear(run: Context, who: Character, key: KeyName) -> int:
    left = int(run.own_key(who, key)) - run.draw(2)
    run.set_key(who, key, str(left))
    return left


@pytest.fixture(autouse=True)
def _added(monkeypatch):
    (table,) = gc.get_referents(BUILTINS)  # The dict behind the read-only view.
    for builtin in group.builtins:
        monkeypatch.setitem(table, builtin.name, builtin)


def odds(text, **options):
    return Runtime(World(), limits=Limits(analysis_steps=500_000)).odds(Source(text), **options)


def test_its_table_is_exact():
    found = odds("return gsBest(6);")
    assert [(x, p) for x, _, p in found.outcomes] == [(n, F(2 * n - 1, 36)) for n in range(1, 7)]
    assert odds("return gsBest(6);", sample=2000, seed=1).mean == pytest.approx(161 / 36, abs=0.15)


def test_it_fails_even_if_unread():
    assert [chance for _, chance in odds("gsBest(1d4 - 1); return 1;").errors] == [F(1, 4)]


def test_an_endless_one_leaves_a_tiny_tail():
    found = odds("return gsStreak(0.5);")
    assert found.probability(1.5) == F(1, 16)
    assert 0 < found.unresolved < 1e-12


def test_it_reads_and_writes_keys():
    text = 'gsSetKV(CALLER, "k", 2); gsWear(CALLER, "k"); return gsWear(CALLER, "k");'
    assert [chance for *_, chance in odds(text).outcomes] == [F(1, 4), F(1, 2), F(1, 4)]


def test_it_is_paid_for():
    with pytest.raises(ScriptError, match="analysis_steps"):
        odds("return gsBest(1000);")
