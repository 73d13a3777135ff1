"""The native engine gives Python's result from the same rolls, or hands the play to Python.

It also never charges fewer steps than Python. For a long run, with 50 times the programs:
GSR_ROUNDS=50 python -m pytest -s tests/odds/test_native.py
"""

import os
import random
from collections import Counter
from functools import partial

import pytest

from gsruntime import ScriptError
from gsruntime.language.builtins.builtin import Trait
from tests.language.test_against_reference import grown, random_table
from tests.odds.both_engines import compared, in_python, prepared
from tests.odds.native_programs import ANSWERS, CALLABLE, FORMS, LANGUAGES, call_of

ROUNDS = int(os.environ.get("GSR_ROUNDS", 1))
PROGRAMS, CALLS_IN_A_PROGRAM, MOST_TRIES = 12, 6, 100
ON_PURPOSE = tuple(x.name for x in CALLABLE if Trait.NEVER_RETURNS in x.traits)


def working_program(language, makers, chance, may_fail):
    """A program with one line from each maker. A line is made again if the checker refuses it, or
    if a trial play fails at it. Returns the text, the sampler and the program.
    """
    start = language.start.split("\n")
    tables = {"units.csv": random_table(chance)}
    body = [make() for make in makers]
    for tries in range(MOST_TRIES):
        if tries % 10 == 0:
            # The given answers may suit no prompt that a maker can make.
            options = chance.choice(ANSWERS) | {"tables": tables}
        code = "\n".join([*start, *body, f"return [{language.result}];"])
        try:
            sampler, program = prepared(code, **options)
        except ScriptError as error:
            problems = [x for x in error.problems if x.kind != "warning"]
        else:
            ends = () if may_fail else in_python(sampler, program, "trial", 6)[0].ends
            problems = [end[1] for end in ends if not end[1].span.text.startswith(ON_PURPOSE)]
            if not problems:
                return f"{code}\n// {options}", sampler, program
        for line in sorted({problem.line - 1 - len(start) for problem in problems}):
            # A failure inside a function or a module may be any line's doing.
            at = line if 0 <= line < len(body) else chance.randrange(len(body))
            body[at] = makers[at]()
    raise AssertionError(f"No working program was found:\n{code}\n{problems[0]}")


def outcome_of(code, sampler, program):
    try:
        found = compared(sampler, program)
    except BaseException as error:
        error.add_note(code)
        raise
    if found.problems:
        return "fails in Python"
    if found.bails:
        print("Handed to Python at:", *(span.text for span in found.bails), sep="\n  ")
    return "handed to Python" if found.bails else "native"


def statement(language, chance, counters):
    return grown(language.forms, "statement", chance, chance.choice(language.depths), counters)


def call(builtin, chance, counters):
    form = call_of(builtin, chance)
    return grown(FORMS | {"call": [form]}, "call", chance, chance.randint(2, 4), counters)


def program_in(name, seed):
    language, chance = LANGUAGES[name], random.Random(f"{name} {seed}")
    makers = [partial(statement, language, chance, [])] * language.statements
    return working_program(language, makers, chance, may_fail=seed % 8 == 7)


def programs_with_every_builtin(seed):
    chance = random.Random(seed)
    builtins = chance.sample(CALLABLE, len(CALLABLE))
    # Those that end a play come last, so that they hide no other builtin's fallback.
    builtins.sort(key=lambda builtin: Trait.NEVER_RETURNS in builtin.traits)
    for at in range(0, len(builtins), CALLS_IN_A_PROGRAM):
        counters = []
        makers = [
            partial(call, x, chance, counters) for x in builtins[at : at + CALLS_IN_A_PROGRAM]
        ]
        yield working_program(LANGUAGES["values"], makers, chance, may_fail=seed % 8 == 7)


def check_most_are_native(programs):
    outcomes = Counter(outcome_of(*each) for each in programs)
    print(dict(outcomes))
    assert outcomes["native"] > 9 * outcomes["handed to Python"]
    assert outcomes["native"] > outcomes["fails in Python"]


def test_random_programs_agree():
    seeds = range(PROGRAMS * ROUNDS)
    check_most_are_native(program_in(name, seed) for seed in seeds for name in LANGUAGES)


def test_moves_and_spawns_are_native_and_destructions_are_handed_to_python():
    move = 'gsMove(CALLER, gsPick(["cave", "pit"]));'
    spawn = 'if (1d3 == 1) { Character g = gsSpawn("Goblin", "pit"); if (1d2 == 1) gsDestroy(g); }'
    seen = 'return [gsPlace(CALLER), gsLength(gsInPlace("pit")), gsLength(gsNearby(CALLER))];'
    fight = (
        'List all = [gsSpawn("Goblin", gsPick(["cave", "pit"])) for (Integer i in gsRange(0, 1d3))];'
        ' Character g = gsPick(all); gsSetKV(g, "n", 1d4); gsAddKV(g, "n", 1d2);'
        ' return [gsGetKV(all[0], "n", "none"), gsPlace(g), "" + g, gsLength(gsInPlace("pit"))];'
    )
    cases = {move + seen: "native", fight: "native", move + spawn + seen: "handed to Python"}
    for code, outcome in cases.items():
        assert outcome_of(code, *prepared(code)) == outcome


def test_every_builtin_agrees():
    check_most_are_native(x for seed in range(ROUNDS) for x in programs_with_every_builtin(seed))


@pytest.mark.parametrize(
    "code",
    [
        # Python gives a String that the play has already made and still holds.
        'String made = $"{1d9999}.5"; String given = gsFloat(made); List both = [1, made];'
        "return [made == given, gsContains(both, given), gsGet({made: 1}, given, 0)];",
        # The plays make more Strings than are kept, so they are dropped several times.
        'Map seen = {"7-a": 0}; for (Integer i in gsRange(0, 300)) seen[$"{1d99999 % (i * i + 9)}-a"] = i;'
        'return [gsLength(seen), seen[gsLower("7-A" + "")], gsReverse($"a-{7}") == gsKeys(seen)[0]];',
    ],
    ids=["made twice", "dropped"],
)
def test_equal_strings_are_equal_however_they_were_made(code):
    found = compared(*prepared(code), batch=400)
    assert not found.problems and not found.bails
