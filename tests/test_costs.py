"""Every builtin that is given a large value either pays for it, or is known not to look inside it."""

from itertools import product

import pytest

from gsruntime import Limits, Runtime, ScriptError, Source, World
from gsruntime.builtins import BUILTINS, testing
from gsruntime.values.kinds import Character, List, Map, Odds

SIZE = 100_000
LARGE = {"text": "1" * SIZE, "items": [1] * SIZE, "table": {f"{n}": 1 for n in range(SIZE // 4)}}
NAMES = {str: "text", List: "items", Map: "table", object: "items"}
SMALL = {
    str: '"1"',
    int: "1",
    float: "1.0",
    List: "[1]",
    Map: "{}",
    Character: "CALLER",
    object: "1",
}
# These take the same time at any size: a length, one item, a slice of none, or a name that is cut.
CONSTANT = {
    *("gsLength", "gsPick", "gsSlice", "gsInteger", "gsDefined", "gsAssert"),
    *("gsItemDescription", "gsItemWeight"),
}
# An argument that is only passed on, or that the small arguments leave with nothing to do.
UNREAD = {"fallback", "default", "item", "separator"}


def calls():
    for builtin in BUILTINS.values():
        kinds = [parameter.types for parameter in builtin.parameters]
        if (
            builtin.name in (*CONSTANT, "gsOdds")
            or builtin in testing.group.builtins
            or (Odds,) in kinds
        ):
            continue
        for (at, parameter), kind in product(enumerate(builtin.parameters), NAMES):
            if kind in parameter.types and parameter.name not in UNREAD:
                arguments = [NAMES[kind] if n == at else SMALL[x[0]] for n, x in enumerate(kinds)]
                yield f"{builtin.name}({', '.join(arguments)})"


@pytest.mark.parametrize("call", list(calls()))
def test_a_large_argument_is_paid_for_or_refused(world, ada, call):
    runtime = Runtime(world, limits=Limits(steps=SIZE), npc=lambda prompt: "1", privileged=True)
    used = {name: value for name, value in LARGE.items() if name in call}
    try:
        run = runtime.start(
            Source(f"for (Integer i = 0; i < 40; i++) {call};"), ada, variables=used
        )
    except ScriptError:
        return
    assert run.error


@pytest.mark.parametrize("code", ["gsPool(10000, 1)", 'gsRoll("10000d1kh9999")', "gsPool(9000, 2)"])
def test_long_binomials_are_paid_for_in_odds(code):
    runtime = Runtime(World(), limits=Limits(analysis_steps=Limits().odds_steps // 2))
    with pytest.raises(ScriptError, match="limit"):
        runtime.odds(Source(f"return {code};"))
