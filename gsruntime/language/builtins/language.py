"""Builtins that convert values, end a run with an error, or run a command."""

import json
from typing import Annotated, Any, NoReturn

from gsruntime.language.builtins.builtin import BuiltinGroup, Effect, Trait
from gsruntime.language.builtins.context import Context
from gsruntime.values.convert import parse_integer, to_float, to_integer
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Character, List, Response, Value, a_type, size_of
from gsruntime.values.limits import Meter, breach
from gsruntime.values.plain import from_python, to_python
from gsruntime.values.text import quoted, shorten

group = BuiltinGroup("Conversions, errors and gsAPI")
_LONGEST_MESSAGE = 2_000


def lowered_by_the_checker() -> NoReturn:
    """The body of a builtin that is in the table for its signature, and is never called."""
    raise AssertionError("the checker replaces calls of this builtin")


@group("gsInteger", traits=Trait.CONVERTS)
def integer(meter: Meter, x: Value) -> int:
    """Converts the value to an Integer, just as an assignment would."""
    return to_integer(meter, x)


@group("gsFloat", traits=Trait.CONVERTS)
def floating(meter: Meter, x: Value) -> float:
    """Converts the value to a Float, just as an assignment would."""
    return to_float(meter, x)


@group("gsIsANumber", fails=False)
def is_a_number(meter: Meter, text: str) -> int:
    """1 if the text can be converted to an Integer, and otherwise 0."""
    meter.pay_characters(len(text))
    return int(parse_integer(text) is not None)


def _not_json(value: object) -> NoReturn:
    raise Fault(f"JSON cannot hold {a_type(type(value))}.", 'Store its name: "" + value.')


@group("gsToJson")
def to_json(meter: Meter, x: Value) -> str:
    """The value as JSON text, which can be stored in a key. It may hold numbers, text, lists, maps
    and records.
    """
    meter.pay(4 + size_of(x) // 2)
    compact = (",", ":")
    text = json.dumps(to_python(x), ensure_ascii=False, separators=compact, default=_not_json)
    return meter.new_text(text)


@group("gsFromJson")
def from_json(meter: Meter, text: str) -> Value:
    """Reads JSON text. `true` and `false` become 1 and 0, and `null` is an error."""
    meter.pay(4 + len(text))
    try:
        data = json.loads(text)
        # An escape can spell half a surrogate pair, which is not text.
        json.dumps(data, ensure_ascii=False).encode()
    except RecursionError:
        raise breach(meter.limits, "value_depth") from None
    except ValueError:
        raise Fault(f"{quoted(text)} is not JSON.") from None
    return from_python(meter, data)


@group("gsTable", fails=False, traits=Trait.READS_A_TABLE)
def table(file: str, sheet: str = "") -> Value:
    """The rows of a [spreadsheet](tables.md), read before the script runs. Use it alone after the
    `=` of a declaration. It gives a List of records, or a Map that finds each record by its first
    column."""
    lowered_by_the_checker()


@group("gsDefined", fails=False, traits=Trait.TESTS_A_NAME)
def defined(name: str) -> int:
    """1 if the variable of this name has been given a value, and otherwise 0."""
    lowered_by_the_checker()


@group("gsAssert", traits=Trait.ASSERTS)
def check(condition: int, message: str = "An assertion failed.") -> None:
    """Fails the run with this message unless the condition holds."""
    if not condition:
        fail(message)


@group("gsFail", traits=Trait.NEVER_RETURNS)
def fail(message: str) -> None:
    """Fails the run with this message."""
    raise Fault(shorten(message, _LONGEST_MESSAGE) or "The script failed.")


@group("gsAPI", traits=Trait.RUNS_A_COMMAND | Trait.CATCHES)
def api(character: Character, command: str, arguments: List) -> Response:
    """Runs a [command](language.md#commands) as the character. If the command fails, it gives an
    error Response with the text `Error: reason`.
    """
    lowered_by_the_checker()


@group("gsAPIX", traits=Trait.RUNS_A_COMMAND)
def api_or_fail(character: Character, command: str, arguments: List) -> Response:
    """Like gsAPI, but a command that fails stops the script."""
    lowered_by_the_checker()


@group("gsElevatedAPI", traits=Trait.RUNS_A_COMMAND | Trait.ELEVATED | Trait.CATCHES)
def elevated_api(character: Character, command: str, arguments: List) -> Response:
    """Like gsAPI, but needs no permission for the command. Only a script that the host has made
    privileged may call it.
    """
    lowered_by_the_checker()


@group("gsElevatedAPIX", traits=Trait.RUNS_A_COMMAND | Trait.ELEVATED)
def elevated_api_or_fail(character: Character, command: str, arguments: List) -> Response:
    """Like gsElevatedAPI, but a command that fails stops the script."""
    lowered_by_the_checker()


_LONGEST_REFUSAL = 2_000


@group("gsRefuse", traits=Trait.NEVER_RETURNS)
def refuse(text: str) -> None:
    """Ends the run, and undoes its changes since it last waited. The caller sees only this text,
    and gsAPI does not catch it. In a trigger, the text goes to whoever caused the event.
    """
    raise Fault(shorten(text, _LONGEST_REFUSAL) or "You cannot do that.", kind="refused")


@group("gsDebug", Effect.ACTS, fails=False, traits=Trait.NEEDS_ITS_LINE)
def debug(run: Context, value: Annotated[Any, "speech"]) -> None:
    """Shows the value and its line number to the script's author, even if the run then fails.
    Players never see it, and replays and odds skip it.
    """
    run.debug(value)
