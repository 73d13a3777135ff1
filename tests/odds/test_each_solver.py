"""Each solver, by force, gives what playing every sequence of rolls gives.

The random programs have one rule for all numbers and conditions, so any expression can stand in any
position. A bare roll can be a whole condition, a loop's guard, an index, or an operand of && or ?:.
Set SOLVER_SEEDS to a range, such as 0:5000, to try more of them.
"""

import os
from collections import Counter
from contextlib import contextmanager
from unittest.mock import patch

import pytest

from gsruntime import Distribution, Runtime, Source, World, as_text
from gsruntime.odds import schedule
from tests.odds.every_roll import every_play
from tests.odds.networks import HELPERS, chances, program

SEEDS = range(*map(int, os.environ.get("SOLVER_SEEDS", "0:40").split(":")))
MOST_PATHS = 100

VARIABLES = {
    "a": "Integer a = <roll>;",
    "lucky": "Integer lucky = <coin>;",
    "b": "Integer b = 0;",
    "hp": "Integer hp = 3;",
    "dice": "List dice = <pool>;",
    "deck": "List deck = gsShuffle(<cards>);",
    "m": 'Map m = {"0": 0, "1": 1};',
}
FUNCTIONS = {name: HELPERS[name].replace("\n", " ") for name in ("take", "draw", "bump", "first")}
GRAMMAR = {
    "coin": "gsChance(1, 2) | gsChance(1, 3) | gsRand(0, 1) | gsPick([0, 1]) | gsChance(0.25)",
    "roll": '<coin> | <coin> | 1d2 | gsRand(0, 2) | gsRand(-1, 0) | gsRoll("1d2-1")',
    "pool": "[1d2, 1d2] | [<coin>, <coin>] | gsPool(2, 2) | [<roll>, 2] | [1, 0]",
    "cards": "[0, 1, 2] | [0, 1, 1] | [1, 2] | [<coin>, 2]",
    "list": """dice | dice | dice | deck | deck | deck | [<any>, <any>] | gsSort(<list>)
        | (<any> ? <list> : <list>) | gsSlice(<list>, 0, <any>) | (<list> + <any>)
        | gsSlice(<list>, <any>) | gsRepeat(<any>, 2) | gsReverse(<list>) | [z$ for (Integer z$ in <list>) if (<any>)]""",
    "atom": "<coin> | <coin> | <roll> | lucky | lucky | lucky | a | a | b | 0 | 1 | 2",
    "any": """<atom> | <atom> | <atom> | <atom> | <atom> | <atom> | <joined> | <joined> | <read>
        | <read>""",
    "joined": """(<any> && <any>) | (<any> || <any>) | (<any> ? <any> : <any>) | !<any>
        | (<any> + <any>) | (<any> - <any>) | (<any> * <any>) | (<any> == <any>) | (<any> > <any>)
        | (2 / <any>) | gsMax(<any>, <any>) | bump(b, <any>) | gsRand(0, <any>) | gsChance(<any>, 2)
        | (hp > 0) | m["" + <any>] | m[<any>] | [m][0][<any>] | gsGet(m, <any>, 2) | gsContains(m, <any>)""",
    "read": """<list>[<any>] | deck[<atom>] | dice[<atom>] | deck[1] | gsGet(<list>, <any>, 0)
        | gsSum(<list>) | gsLength(<list>) | gsCount(<list>, <any>) | gsContains(<list>, <any>)
        | gsLast(<list>) | gsAny(<list>) | gsAll([<any>, <any>]) | gsMax(<list>) | gsPick(<list>) | take(deck) | draw(dice) | first(<list>, <any>)""",
    "simple": """a = <any>; | b += <any>; | b = b * 2 + <any>; | lucky = <any>; | dice += <any>;
        | { ref Integer z$ = dice[<any>]; z$ = <any>; }
        | deck = <list>; | dice += gsTake(deck, <any>); | m["" + <any>] = <any>;
        | m[<any>] = <any>; | hp -= 1d2; | hp -= <any>; | gsAssert(<any>); | if (<any>) gsFail("no");
        | gsSetKV(CALLER, "k", <any>); | b += gsInteger(gsGetKV(CALLER, "k", 0));""",
    "statement": """<simple> | <simple> | <simple> | if (<any>) {\n<block>\n}
        | if (<any>) {\n<block>\n} else {\n<block>\n} | if (<any>) {\nreturn <result>;\n}
        | for (Integer z$ in <list>) {\nb += z$;\n<turn>\n}
        | for (Integer z$ = 0; <any>; z$++) {\nif (z$ > 1) break;\n<turn>\n}
        | for (Integer z$ = 0; z$ < 2 && <any>; z$++) {\n<turn>\n}
        | Integer z$ = 0;\nwhile (<any>) {\nz$++;\nif (z$ > 1) break;\n<turn>\n}
        | Integer z$ = 0;\nwhile (z$ != <long>) {\nif (<known>) break;\nb++;\nz$++;\n}""",
    "known": "lucky | !lucky | a | dice[0]",
    "long": "15 | 45 | 70",
    "block": "<statement> | <statement> | <simple>\n<statement>",
    "jump": "break; | continue; | return <result>;",
    "turn": "<simple> | <block> | if (<any>) {\n<jump>\n}\n<simple>",
    "result": """[<any>] | [b, <any>] | [b, gsSum(dice)] | [b, deck[0]] | [a, b] | <list>
        | [<read>, <read>] | [hp > 0, <any>]""",
    "anything": "<statement>\n<statement>\nreturn <result>;",
    "fight": """<statement>\nfor (Integer z$ = 0; z$ < 2 && hp > 0; z$++) {\nif (<any>) hp -= 1d2;
        <turn>\n}\nreturn [hp > 0, <any>];""",
}
SOLVERS = {kind.name: kind for kind in schedule.SOLVERS}


@contextmanager
def forced(solver, solved):
    """The solver has the whole budget. If it declines, the states answer; if not, it is counted."""

    class Forced(SOLVERS[solver]):
        def solve(self, steps):
            table = super().solve(steps)
            solved[solver] += 1
            return table

    class Fallback(schedule.ByStates):
        is_last_resort = True

    with patch.object(schedule, "SOLVERS", (Forced, Fallback)):
        yield


def by_playing(runtime, ada, source):
    """The chances of the results, the failures and the lines. None if there are too many plays."""

    def play():
        run = runtime.start(source, ada, trace=True)
        runtime.host.set(ada, {"k": None})
        return run

    if not (plays := every_play(play, MOST_PATHS)):
        return None
    results, errors, lines = Counter(), Counter(), Counter()
    for run, chance in plays:
        if run.error:
            errors[run.error.line, run.error.message] += chance
        else:
            results[as_text(run.value)] += chance
        lines.update(dict.fromkeys({each.line for each in run.trace}, chance))
    return results, errors, lines


def compare(kind, seed, solved):
    world = World()
    ada, runtime = world.add_character("Ada"), Runtime(world)
    body = program(kind, seed, GRAMMAR, [VARIABLES])
    functions = " ".join(text for name, text in FUNCTIONS.items() if f"{name}(" in body)
    text = f"{functions}\n{body}"
    if not (played := by_playing(runtime, ada, Source(text))):
        return
    results, errors, lines = played
    in_odds = Source(f"{functions} List game() {{\n{body}\n}} return gsOdds(game());")
    for solver in SOLVERS:
        about = f"{kind} {seed} by {solver}:\n{text}"
        with forced(solver, solved):
            found = runtime.odds(Source(text), ada)
        failures = Counter()
        for problem, chance in found.errors:
            failures[problem.line, problem.message] += chance
        assert (chances(found), failures) == (results, errors), about
        with forced(solver, Counter()):
            run = runtime.start(in_odds, ada)
        if errors:
            assert run.error and "in gsOdds fails" in run.error.message, about
        else:
            assert chances(Distribution.of(run.value)) == results, about
    # Each line is a question of its own, which is slow. So only half of the programs are asked
    # about, each by one solver.
    for solver in list(SOLVERS)[seed % 6 :][:1]:
        with forced(solver, Counter()):
            (by_line,) = runtime.line_odds(Source(text), ada)
        # The first line holds the functions, whose heads a trace also shows.
        asked = {x.line: x.chance for x in by_line.lines if x.line > 1}
        assert asked == {line: lines[line] for line in asked}, f"{kind} {seed} by {solver}:\n{text}"


@pytest.mark.parametrize(("kind", "solver"), [("anything", "network"), ("fight", "health")])
def test_random_programs_equal_enumerated_play(kind, solver):
    solved = Counter()
    for seed in SEEDS:
        compare(kind, seed, solved)
    assert solved["states"] > 0.5 * len(SEEDS) and solved[solver] > 0.2 * len(SEEDS)


@pytest.mark.parametrize(
    "text",
    [
        """List dice = [1d2, 1d2]; Integer lucky = gsChance(1, 4); Integer day = 0;
        while (day != 30) { if (!lucky) break; day++; } return day + gsSum(dice);""",
        "List deck = gsShuffle([1, 2, 3]); Integer seen = deck[1]; return deck[gsRand(0, 1)] == seen;",
        'List dice = [1d2, 1d2]; if (gsChance(1, 3)) gsFail("fumble"); return gsSum(dice);',
    ],
    ids=["a long loop", "a card", "a failure"],
)
def test_a_bare_roll_may_guard(text):
    world = World()
    ada, runtime = world.add_character("Ada"), Runtime(world)
    assert chances(runtime.odds(Source(text), ada)) == by_playing(runtime, ada, Source(text))[0]
