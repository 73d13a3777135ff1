"""Conversions, checks and commands."""

import json
from typing import NoReturn

from gsruntime.language.builtins.builtin import BuiltinGroup, Trait
from gsruntime.values.convert import parse_integer, to_float, to_integer
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Character, List, Response, Value, a_type, size_of
from gsruntime.values.limits import Meter, breach
from gsruntime.values.plain import from_python, to_python
from gsruntime.values.text import quoted, shorten

group = BuiltinGroup("Conversion, checks and commands")
_LONGEST_MESSAGE = 2_000


def lowered_by_the_checker() -> NoReturn:
    """The body of a builtin that is in the table for its signature, and is never called."""
    raise AssertionError("the checker replaces calls of this builtin")


@group("gsInteger", traits=Trait.CONVERTS)
def integer(meter: Meter, x: Value) -> int:
    """Converts as assigning to an Integer would."""
    return to_integer(meter, x)


@group("gsFloat", traits=Trait.CONVERTS)
def floating(meter: Meter, x: Value) -> float:
    """Converts as assigning to a Float would."""
    return to_float(meter, x)


@group("gsIsANumber", fails=False)
def is_a_number(meter: Meter, text: str) -> int:
    """1 if the text converts to an Integer."""
    meter.pay_characters(len(text))
    return int(parse_integer(text) is not None)


def _not_json(value: object) -> NoReturn:
    raise Fault(f"JSON cannot hold {a_type(type(value))}.", 'Store its name: "" + value.')


@group("gsToJson")
def to_json(meter: Meter, x: Value) -> str:
    """Numbers, text, lists and maps as JSON, to keep in a key."""
    meter.pay(4 + size_of(x) // 2)
    compact = (",", ":")
    text = json.dumps(to_python(x), ensure_ascii=False, separators=compact, default=_not_json)
    return meter.new_text(text)


@group("gsFromJson")
def from_json(meter: Meter, text: str) -> Value:
    """The value that JSON spells. `true` and `false` are 1 and 0; `null` is an error."""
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


@group("gsDefined", fails=False, traits=Trait.TESTS_A_NAME)
def defined(name: str) -> int:
    """1 if the variable of this name has a value by now."""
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
    """Runs a command as the character. If it fails, gives an error Response, `Error: why`."""
    lowered_by_the_checker()


@group("gsAPIX", traits=Trait.RUNS_A_COMMAND)
def api_or_fail(character: Character, command: str, arguments: List) -> Response:
    """As gsAPI, but a command that fails stops the script."""
    lowered_by_the_checker()


@group("gsElevatedAPI", traits=Trait.RUNS_A_COMMAND | Trait.ELEVATED | Trait.CATCHES)
def elevated_api(character: Character, command: str, arguments: List) -> Response:
    """As gsAPI, without the command's permission. Only in a script that the host has privileged."""
    lowered_by_the_checker()


@group("gsElevatedAPIX", traits=Trait.RUNS_A_COMMAND | Trait.ELEVATED)
def elevated_api_or_fail(character: Character, command: str, arguments: List) -> Response:
    """As gsAPIX, in the same way."""
    lowered_by_the_checker()
