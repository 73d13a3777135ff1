"""The builtins that only a `*_test.gs` file may call."""

from gsruntime.language.builtins.builtin import BuiltinGroup, Effect, Trait
from gsruntime.language.builtins.context import Context
from gsruntime.language.builtins.controls import TestControls
from gsruntime.language.builtins.language import check
from gsruntime.values.containers import new_list
from gsruntime.values.convert import expect, to_text
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Character, List, Map, Value, size_of
from gsruntime.values.limits import Meter
from gsruntime.values.plain import as_literal
from gsruntime.values.text import shorten

group = BuiltinGroup("Tests", Trait.ONLY_IN_TESTS)
_LONGEST_VALUE = 300
_MOST_PLAYS = 1_000_000


def _controls(run: Context) -> TestControls:
    if not isinstance(run, TestControls):
        raise Fault("The gsTest builtins work only under gsr test, and not inside gsOdds.")
    return run


@group("gsTestRolls", Effect.WRITES)
def fix_rolls(run: Context, rolls: List) -> None:
    """Fixes the next dice and gsRand results. The test fails if it leaves one unused."""
    run.pay(len(rolls.items))
    _controls(run).rolls += [expect(roll, (int,), "Each roll") for roll in rolls.items]


@group("gsTestChances", Effect.WRITES, since=2)
def fix_chances(run: Context, results: List) -> None:
    """Fixes the next gsChance results, each true or false. Each must be possible, and be used."""
    run.pay(len(results.items))
    if any(expect(result, (int,), "Each result") not in (0, 1) for result in results.items):
        raise Fault("Each result of gsChance is true or false: 1 or 0.")
    _controls(run).chances += results.items


@group("gsTestPicks", Effect.WRITES, since=2)
def fix_picks(run: Context, results: List) -> None:
    """Fixes what gsPick and gsPickWeighted give next. Each must be possible, and be used."""
    run.pay(len(results.items))
    _controls(run).picks += results.items


@group("gsTestAnswers", Effect.WRITES)
def fix_answers(run: Context, answers: List) -> None:
    """Answers the next prompts, and each must be used. Later prompts take their defaults."""
    run.pay(len(answers.items))
    _controls(run).answers += [to_text(run, answer) for answer in answers.items]


@group("gsTestSaid", Effect.WRITES)
def said(run: Context) -> List:
    """The lines said since the last call, as players see them. A private one starts `(to Ada)`."""
    return new_list(run, _controls(run).take_said())


@group("gsTestCharacter", Effect.WRITES)
def add_character(run: Context, name: str, keys: Map) -> Character:
    """Adds a character with these keys, near the CALLER."""
    run.pay(50 + len(keys.items))
    texts = {key: to_text(run, value) for key, value in keys.items.items()}
    return _controls(run).add_character(name, texts)


@group("gsTestPlay", Effect.WRITES)
def play(
    run: Context,
    script: str,
    caller: Character | None = None,
    constants: Map | None = None,
    words: List | None = None,
) -> Value:
    """Plays the script of this name, and gives its result. `constants` replace the first values
    of its constants and top-level variables, as `--set` does. `words` follow its name.
    """
    run.pay(50 + sum(each.size for each in (constants, words) if each))
    texts = [to_text(run, word) for word in words.items] if words else []
    values = constants.items if constants else {}
    return _controls(run).play(script, caller or run.caller, values, texts)


@group("gsTestEstimate", Effect.WRITES, since=2)
def estimate(run: Context, plays: int) -> None:
    """From here on, each gsOdds in the test's own file is an estimate from so many seeded plays,
    and `gsr test` says so. 0 makes them exact again.
    """
    if not 0 <= plays <= _MOST_PLAYS:
        raise Fault(f"An estimate takes 0 to {_MOST_PLAYS:,} plays, not {plays:,}.")
    _controls(run).plays = plays


@group("gsTestFails", Effect.WRITES)
def expect_failure(run: Context, words: str) -> None:
    """The rest of the test must fail, with these words in the message."""
    _controls(run).expected_failure = words


def _shown(meter: Meter, value: Value) -> str:
    meter.pay(size_of(value) // 2)
    return shorten(as_literal(value), _LONGEST_VALUE)


def check_comparison(meter: Meter, holds: int, left: Value, right: Value, *message: str) -> None:
    """What gsAssert on a comparison becomes in a test."""
    try:
        check(holds, *message)
    except Fault as fault:
        fault.hint = f"The left is {_shown(meter, left)}, and the right is {_shown(meter, right)}."
        raise
