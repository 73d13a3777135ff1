"""Checks dice notation whose text is known before the script runs."""

from collections.abc import Iterator
from functools import partial

from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import applies
from gsruntime.values.dice.notation import LONGEST_CACHED, clear_notation, suggesting
from gsruntime.values.errors import Fault
from gsruntime.values.limits import Limits
from gsruntime.values.operators import ON_INTEGERS

# Constants can be built from each other, so a short script could stand for endless work.
_MOST_NODES = 64


class _Unknown(Exception):
    """The value is not known until the script runs."""


def roll_warning(value: t.Expression, limits: Limits) -> Fault | None:
    """Why the roll would fail, or is pointless. None if it is fine or its text is unknown."""
    try:
        text = str(_folded(value, iter(range(_MOST_NODES))))
    except (_Unknown, Fault):
        return None
    read = partial(clear_notation, limits=limits, typed=True)
    try:
        with suggesting(read):
            if read(text).words:
                clear_notation(text, limits)
    except Fault as fault:
        return None if fault.at(None).kind == "limit" else fault
    return None


def _folded(value: t.Expression, allowance: Iterator[int]) -> str | int:
    """The value of literals and constants that are joined, or combined as Integers."""
    if next(allowance, None) is None or value.kind not in (str, int):
        raise _Unknown
    parts = [_folded(operand, allowance) for operand in value.operands]
    made: str | int
    match value:
        case t.Literal():
            made = value.value
        case t.Constant(function=t.Function(body=[t.Return(operands=[result])])):
            made = _folded(result, allowance)
        case t.Arithmetic() if all(type(part) is int for part in parts):
            made = ON_INTEGERS[value.symbol](*map(int, parts))
        case _ if isinstance(value, t.Concat) or applies(value, op.TO_TEXT):
            made = "".join(map(str, parts))
        case _:
            raise _Unknown
    if len(str(made)) > LONGEST_CACHED:
        raise _Unknown
    return made
