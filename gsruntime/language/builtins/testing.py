"""The builtins that only a `*_test.gs` file may call."""

from gsruntime.language.builtins.builtin import BuiltinGroup, Effect, Trait
from gsruntime.language.builtins.context import Context, TestControls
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
    """Sets the results of the next dice and gsRand calls. The test fails if one is left unused."""
    run.pay(len(rolls.items))
    _controls(run).rolls += [expect(roll, (int,), "Each roll") for roll in rolls.items]


@group("gsTestChances", Effect.WRITES)
def fix_chances(run: Context, results: List) -> None:
    """Sets the results of the next gsChance calls, each true or false. The test fails if one is
    impossible or left unused.
    """
    run.pay(len(results.items))
    if any(expect(result, (int,), "Each result") not in (0, 1) for result in results.items):
        raise Fault("Each result of gsChance is true or false: 1 or 0.")
    _controls(run).chances += results.items


@group("gsTestPicks", Effect.WRITES)
def fix_picks(run: Context, results: List) -> None:
    """Sets the results of the next gsPick and gsPickWeighted calls. The test fails if one is
    impossible or left unused.
    """
    run.pay(len(results.items))
    _controls(run).picks += results.items


@group("gsTestAnswers", Effect.WRITES)
def fix_answers(run: Context, answers: List) -> None:
    """Sets the answers to the next prompts. The test fails if one is left unused. Later prompts
    take their defaults.
    """
    run.pay(len(answers.items))
    _controls(run).answers += [to_text(run, answer) for answer in answers.items]


@group("gsTestSaid", Effect.WRITES)
def said(run: Context) -> List:
    """The messages sent since the last call of gsTestSaid, as players see them. A private one
    starts with its recipient, as in `(to Ada)`.
    """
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
    """Runs the script of this name, and gives its result. `constants` replace the initial values of
    its constants and top-level variables, as `--set` does. `words` become its ARGS.
    """
    run.pay(50 + sum(each.size for each in (constants, words) if each))
    texts = [to_text(run, word) for word in words.items] if words else []
    values = constants.items if constants else {}
    return _controls(run).play(script, caller or run.caller, values, texts)


@group("gsTestFire", Effect.WRITES)
def fire(run: Context, owner: Character, event: str, fields: Map | None = None) -> None:
    """Runs the owner's triggers on an event such as `"touch"` or `"change Health.Health"`, each to
    its end, with CALLER as their TARGET. `fields` go into EVENT, as in `{"data": "buy"}`. The test
    fails if no trigger hears the event. In a test, only `before` triggers run by themselves.
    """
    run.pay(50 + (fields.size if fields else 0))
    _controls(run).fire(owner, event, fields.items if fields else {})


@group("gsTestEstimate", Effect.WRITES)
def estimate(run: Context, plays: int) -> None:
    """Makes each later gsOdds in the test's own file estimate its odds from this many plays. `gsr
    test` reports each estimate. Pass 0 to get exact odds again."""
    if not 0 <= plays <= _MOST_PLAYS:
        raise Fault(f"An estimate takes 0 to {_MOST_PLAYS:,} plays, not {plays:,}.")
    _controls(run).plays = plays


@group("gsTestFails", Effect.WRITES, traits=Trait.EXPECTS_FAILURE)
def expect_failure(run: Context, words: str) -> None:
    """Expects an error. The test passes only if the rest of it fails with these words in the
    message."""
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
