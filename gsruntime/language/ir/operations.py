"""Builtins that scripts cannot name. Operators, conversions and literals are lowered to them."""

from collections.abc import Callable
from typing import Unpack

from gsruntime.language.builtins import BUILTINS
from gsruntime.language.builtins.builtin import Builtin, Effect, Options, Trait, all_numbers
from gsruntime.language.builtins.context import Context
from gsruntime.language.builtins.language import fail
from gsruntime.language.builtins.people import get_character
from gsruntime.language.builtins.testing import check_comparison
from gsruntime.values import containers, convert, operators, records
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import ANY, List, Response, Value
from gsruntime.values.limits import Meter
from gsruntime.values.text import did_you_mean, quoted


def operation(
    function: Callable[..., Value],
    *,
    metered: bool = True,
    effect: Effect = Effect.PURE,
    name: str = "",
    **options: Unpack[Options],
) -> Builtin:
    return Builtin(name or function.__name__, function, (), (ANY,), effect, metered, **options)


def _is_defined(meter: Meter, names: dict[str, int], name: str, *flags: int) -> int:
    meter.pay_characters(len(name))
    return flags[names[name]] if name in names else 0


def _command_arguments(meter: Meter, items: List) -> List:
    meter.pay(len(items.items) + items.size // 16)
    texts = (convert.to_text(meter, item).strip() for item in items.items)
    return containers.new_list(meter, ["" if text == "-" else text for text in texts])


def command_key(meter: Meter, name: str) -> str:
    meter.pay_characters(len(name))
    return name.strip().casefold()


def no_such_command(names: tuple[str, ...], name: str) -> Fault:
    message = f"There is no command {quoted(name)}."
    return Fault(message, lambda: did_you_mean(name, names), code="unknown command")


def _refuse_command(names: tuple[str, ...], name: str) -> None:
    raise no_such_command(names, name)


def _response(meter: Meter, result: Value, error: str) -> Response:
    if error:
        return Response(f"Error: {error}", error=True)
    return Response(convert.to_text(meter, "" if result is None else result))


_UNLESS_TEXT = "A if type(X) is str else F(rt, A)"

TO_TEXT = operation(convert.to_text, fails=False, inline={(ANY,): _UNLESS_TEXT})
TO_INTEGER = operation(
    convert.to_integer, safe_on=all_numbers, inline={(ANY,): "A if type(X) is int else F(rt, A)"}
)
TO_FLOAT = operation(convert.to_float, safe_on=all_numbers)
CONVERT = operation(records.conform)
CONVERT_ADDITION = operation(records.conform_addition)
EXACTLY = operation(records.exactly)
FIELD = operation(records.field, metered=False)
RECORD_OF = operation(containers.record_of, fails=False)
MAP_KEY = operation(
    containers.map_key, metered=False, inline={(ANY,): "A if type(X) is str else F(A)"}
)
MERGE = operation(containers.merge, fails=False)
HOLE_TEXT = operation(operators.hole_text, fails=False, inline={(ANY,): _UNLESS_TEXT})
LOOP_PLACES = operation(containers.loop_places)
(LENGTH,) = (each for each in BUILTINS.values() if Trait.LENGTH in each.traits)
(REMOVE,) = (each for each in BUILTINS.values() if Trait.REMOVES in each.traits)
EXPECT = operation(
    convert.expect, metered=False, inline={(ANY, tuple, str): "A if type(X) in Y else F(A, B, Z)"}
)
NEGATE = operation(operators.negate, metered=False, safe_on=all_numbers)
ADD_TO_TEXT = operation(operators.add_to_text, fails=False)
JOIN = operation(containers.join, fails=False)
LIST_OF = operation(containers.list_of, fails=False)
MAP_OF = operation(containers.map_of, fails=False)
LOOP_ITEMS = operation(
    containers.loop_items, looped="A.items if type(X) is Map else F(rt, A).items"
)
IS_DEFINED = operation(_is_defined, fails=False)
COMMAND_ARGUMENTS = operation(_command_arguments, fails=False)
COMMAND_KEY = operation(command_key, fails=False)
REFUSE_COMMAND = operation(_refuse_command, metered=False)
RESPONSE = operation(_response, fails=False)
CHECK_COMPARISON = operation(check_comparison)
FAIL = operation(fail, metered=False)
CHARACTER_NAMED = operation(get_character, effect=Effect.READS)
AVATAR = operation(Context.avatar, fails=False, effect=Effect.READS)
