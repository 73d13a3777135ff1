"""Ways of counting dice and cards instead of listing them, against the state solver."""

import random
from contextlib import suppress

import pytest

from gsruntime import Limits, Runtime, ScriptError, Source, World
from gsruntime.odds.network import decks, lists, solver, tracing
from gsruntime.odds.network.nodes import NotApplicable
from tests.odds.networks import by_network, by_states, chances

READINGS = [
    "gsSort(l)",
    "gsSum(l)",
    "[gsCount(l, 2), gsLength(l), gsCount(l, 3)]",
    "gsLength(l) ? gsMax(l) : -1",
    "[gsSum(l), gsContains(l, 1)]",
    "l",
]


def removing(rng):
    find, remove = "Integer at = gsListFind(l, x);", "l = gsRemove(l, at);"
    turns = [
        f"{find} if (at >= 0) {remove}",
        f"{find} if (at != -1) {{ {remove} n++; }}",
        f"{find} if (at < 0) n += x; else {remove}",
        f"{find} if (at >= 0 && 1d2 == 1) {remove}",
        f"{find} if (at == -1) continue; {remove} l += 1d2;",
        f"{find} if (at < 0) break; {remove}",
        "if (gsContains(l, x)) l = gsRemove(l, gsListFind(l, x));",
        "while (gsContains(l, x)) l = gsRemove(l, gsListFind(l, x));",
        f"{find} if (at > 0) {remove}",
        f"{find} if (at >= 0) {{ n += at; {remove} }}",
        f"{find} if (at >= 0) {{ l = gsReverse(l); {remove} }}",
        f"{find} {remove}",
    ]
    start = rng.choice(["", "if (1d2 == 1) l += 1d4;", "l += 2;"])
    return f"""List l = [1d3, 1d3, {rng.choice(["1d3", "1d2"])}]; {start} Integer n = 0;
        for (Integer x in [{rng.choice(["1d3, 1d4", "2, 1d3", "1d2, 1d2, 1d3"])}]) {{
          {rng.choice(turns)}
        }}
        return [n, {rng.choice(READINGS)}];"""


def composing(rng):
    dice = [
        "Integer d = 1d3; if (d == 1) d = 1d3;",
        "Integer d = gsMax(1d3, 1d2);",
        "Integer d = 1d2 + 1d2 + 1d2; d = d / 2;",
        "Integer d = gsSort([1d3, 1d3, 1d3])[1];",
        "Integer d = 1d2 * 1d2;",
        "Integer d = 1d3; n += d; if (d == 1) d = 1d3;",
        "Integer d = 1d2 * shared;",
        "Integer d = 1d3; if (d == 3) d = 6 / gsRand(0, 2);",
    ]
    add = rng.choice(["l += d;", "l += d;", "if (d != 2) l += d;", "l += d % 3;"])
    return f"""List l = []; Integer n = 0; Integer shared = 1d2;
        for (Integer i = 0; i < 3; i++) {{ {rng.choice(dice)} {add} }}
        return [n, {rng.choice(READINGS)}];"""


def looking_up(rng):
    turns = [
        "n = gsMax(n, gsCount(a, d));",
        "if (gsCount(a, d) == 1) n += d;",
        "if (!gsContains(b, d)) l += d;",
        "if (gsCount(a, d) > gsCount(b, d)) { l += [d, 1d2]; n++; }",
        "for (Integer e in a) if (e < d) n++;",
        "Integer k = gsCount(b, d); if (k == 0) continue; n += k * d;",
        "if (gsContains(b, d)) n = d;",
        "if (gsContains(b, d)) break; n++;",
        "if (gsContains(b, d) && gsLength(l) < 2) l += d;",
        "n += gsCount(a, d); l += n;",
        "if (d == b[0]) l += d; else n -= 1d2;",
    ]
    more = rng.choice(["", "if (1d2 == 1) a += 1d4;", "a = gsSort(a);"])
    return f"""List a = [1d4, 1d3, 1d3]; List b = [1d3, 1d2]; {more}
        List l = {rng.choice(["[]", "[1d2]"])}; Integer n = 0;
        for (Integer d in a) {{ {rng.choice(turns)} }}
        return [n, {rng.choice(READINGS)}];"""


def dealing(rng):
    def hand(start, end):
        return rng.choice(READINGS[:5]).replace("(l", f"(gsSlice(deck, {start}, {end})")

    deck = [rng.randint(1, 4) for _ in range(rng.choice([6, 7]))]
    first = rng.choice(["2", "2", "1d2"])
    third = rng.choice(["0", "deck[5]", hand(4, 6), hand(3, 6), hand(4, "4 + deck[0] % 3")])
    return f"""List deck = gsShuffle({deck}); Integer size = {first};
        return [{hand(0, "size")}, {hand(2, 4)}, {third}];"""


@pytest.mark.parametrize(
    ("program", "owner", "name", "was_used"),
    [
        (removing, lists.Removals, "remove", lambda _, result: result),
        (composing, solver, "composite_dice", lambda _, result: result),
        (dealing, decks, "_deal_hands", lambda given, _: given[1][1:]),
        (looking_up, tracing, "turns_by_face", lambda _, result: result),
    ],
    ids=["removing", "composing", "dealing", "looking up"],
)
def test_random_programs(monkeypatch, program, owner, name, was_used):
    real, used, solved = getattr(owner, name), set(), set()

    def watched(*given, **options):
        result = real(*given, **options)
        used.update([text] if was_used(given, result) else [])
        return result

    monkeypatch.setattr(owner, name, watched)
    for seed in range(40):
        text = program(random.Random(seed))
        with suppress(NotApplicable, ScriptError):
            found, expected = by_network(text, 100_000), by_states(text, 300_000)
            assert (chances(found), found.errors) == (chances(expected), expected.errors), text
            solved.add(text)
    assert 8 < len(used & solved) < len(solved)


@pytest.mark.parametrize(
    ("text", "mean"),
    [
        (
            """List l = []; for (Integer i = 0; i < 10; i++) l += gsMax(1d20, 1d20);
            l = gsSort(l); return l[4] + l[5];""",
            28.933914678946245,
        ),
        (
            """List l = []; for (Integer i = 0; i < 5; i++) { l += 1d8; l += 1d12; l += 1d20; }
            Integer hits = 0; for (Integer d in gsSort(l)) if (d >= 6) hits++; return hits;""",
            5 * (3 / 8 + 7 / 12 + 15 / 20),
        ),
        (
            """List l = []; for (Integer i = 0; i < 10; i++) l += 1d10; Integer total = 0;
            for (Integer d in l) if (gsCount(l, d) >= 2) total += d; return total;""",
            55 * (1 - 0.9**9),
        ),
        (
            """Integer hp = 30; Integer rounds = 0;
            while (hp > 0) {
              rounds++; for (Integer d in gsPool(12, 10)) if (d >= 8) hp--;
              if (1d6 == 6) hp = gsMin(30, hp + 2);
            }
            return rounds <= 8;""",
            0.24871738840980118,
        ),
    ],
    ids=["composite dice", "a sum over a sorted list", "a loop by face", "a dealt pool"],
)
def test_questions_that_are_too_big_without_one_shortcut(text, mean):
    runtime = Runtime(World(), limits=Limits(analysis_steps=1_000_000))
    assert float(runtime.odds(Source(text)).mean) == pytest.approx(mean)
