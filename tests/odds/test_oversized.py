"""What oversized questions are charged. The processor's clock is stopped, so only steps count."""

import pytest

from gsruntime import Limits, Runtime, Source, World
from gsruntime.odds.budget import Budget
from gsruntime.odds.estimate.sampler import Sampler
from gsruntime.odds.network import nodes, pools
from gsruntime.values.kinds import Container

STEPS = 200_000
LIMITS = Limits(odds_steps=STEPS, analysis_steps=STEPS)
SORTED = "List xs = []; for (Integer i = 0; i < 40; i++) xs += 1d20; return gsSort(xs);"


@pytest.fixture(autouse=True)
def _no_clock(monkeypatch):
    monkeypatch.setattr("time.thread_time", lambda: 0)


def recorded(monkeypatch, owner, name):
    """The arguments and result of each call."""
    calls, function = [], getattr(owner, name)

    def recording(*arguments, **options):
        calls.append((arguments, result := function(*arguments, **options)))
        return result

    monkeypatch.setattr(owner, name, recording)
    return calls


def refuse(world, ada, kind, body):
    run = Runtime(world, limits=LIMITS).start(Source(f"{kind} f() {{ {body} }} gsOdds(f());"), ada)
    assert "the odds_steps limit" in run.error.message


def test_each_face_of_a_large_pool_is_paid_for(world, ada, monkeypatch):
    calls = recorded(monkeypatch, pools, "_by_face")
    body = "List xs = []; for (Integer i = 0; i < 200; i++) xs += 1d1000; return gsSum(xs);"
    refuse(world, ada, "Integer", body)
    assert sum(len(result) for _, result in calls) < STEPS / 3


def test_each_operation_of_a_long_trace_is_paid_for(world, ada, monkeypatch):
    calls = recorded(monkeypatch, nodes.Network, "apply")
    loop = "for (Integer i = 0; i < 900000; i++) xs += (xs[i] * 3 + 1d6) % 1000;"
    refuse(world, ada, "List", f"List xs = [0]; {loop} return xs;")
    assert 0 < len(calls) < STEPS / 10


def test_each_list_in_a_state_is_paid_for(world, ada, monkeypatch):
    calls = recorded(monkeypatch, Container, "__eq__")
    refuse(world, ada, "List", SORTED)
    assert 0 < len(calls) < STEPS / 8


def test_a_players_tries_and_series_divide_one_budget(world, ada, monkeypatch):
    budgets = recorded(monkeypatch, Budget, "__init__")
    plays = recorded(monkeypatch, Sampler, "play")
    code = """String way = gsGetChoice(CALLER, "Which?", ["a", "b", "c", "d"]);
        Integer total = 0;
        for (Integer i = 0; i < 200; i++) total = (total * 7 + 1d100) % 1001;
        return way + total % 2;"""
    series = Runtime(world, limits=LIMITS).odds_series(Source(code), ada, fallback=True, seed=1)
    assert [each.method for each in series] == ["estimate"] * 4
    solving = sum(min(budget.spent, budget.most_steps) for (budget, *_), _ in budgets)
    assert solving <= 0.75 * STEPS
    assert sum(found.steps for _, found in plays) < 2 * STEPS


def test_a_part_of_a_budget_has_only_its_part_of_the_time(monkeypatch):
    whole, part = (Budget(Limits(), steps, 1, None) for steps in (1_500_000, 15_000))
    monkeypatch.setattr("time.thread_time", lambda: 1)
    assert part.charged() == whole.charged() > part.most_steps


def test_a_recursive_exploding_die_drops_only_negligible_outcomes():
    code = "Integer ace() { Integer die = 1d8; return die == 8 ? 8 + ace() : die; } return ace();"
    odds = Runtime(World()).odds(Source(code))
    assert 100 < len(odds.outcomes) < 200 and odds.unresolved < 1e-14
    assert odds.probability(17) == pytest.approx(8**-3, rel=1e-14)
