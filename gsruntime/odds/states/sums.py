"""Adds a wide draw to a wide total in one multiplication, and not pair by pair.

Each side's weights are laid end to end as the digits of one long number. With digits wide enough
that nothing carries, the digits of the product are the weights of the sums.
"""

from collections.abc import Mapping
from typing import NamedTuple

from gsruntime.language.ir.walk import increments, is_load_of, read_in
from gsruntime.odds import costs
from gsruntime.odds.passes.flow import Place
from gsruntime.odds.tables import State, Table
from gsruntime.values.kinds import MAX_INTEGER


class Addition(NamedTuple):
    """Where the total stands in a state, and the amount in an outcome."""

    total: int
    amount: int


def addition_at(place: Place) -> Addition | None:
    """If all that the code does with one of the draw's results is to add it to a variable."""
    terms = increments(place.code[0]) if place.code else None
    for at, amount in enumerate(place.draw.targets if place.draw and terms else ()):
        assert terms
        if len(terms) == 1 and terms[0][0] == "+" and is_load_of(terms[0][1], amount):
            (total,) = place.code[0].targets
            if read_in(place.code).count(amount) == 1 and total in place.variables:
                return Addition(1 + place.variables.index(total), at)
    return None


def _is_wide(weights: Mapping[int, int]) -> bool:
    """And has few gaps, and cannot overflow."""
    if len(weights) < costs.WIDE_SUM or None in weights:
        return False
    low, high = min(weights), max(weights)
    return high - low < 4 * len(weights) and max(-low, high) < MAX_INTEGER // 2


def _packed(weights: Mapping[int, int], width: int) -> int:
    values = range(min(weights), max(weights) + 1)
    digits = (weights.get(value, 0).to_bytes(width, "little") for value in values)
    return int.from_bytes(b"".join(digits), "little")


def _sums(one: Mapping[int, int], other: Mapping[int, int]) -> dict[int, int]:
    width = (sum(one.values()) * sum(other.values())).bit_length() // 8 + 1
    values = range(min(one) + min(other), max(one) + max(other) + 1)
    data = (_packed(one, width) * _packed(other, width)).to_bytes(width * len(values), "little")
    digits = (int.from_bytes(data[at : at + width], "little") for at in range(0, len(data), width))
    return {value: weight for value, weight in zip(values, digits, strict=True) if weight}


def _grouped(weights: Mapping[State, int], at: int) -> dict[State, dict[int, int]]:
    groups: dict[State, dict[int, int]] = {}
    for state, weight in weights.items():
        groups.setdefault((*state[:at], 0, *state[at + 1 :]), {})[state[at]] = weight
    return groups


def added(
    addition: Addition, table: Table, items: list[tuple[State, int]]
) -> tuple[Table, list[tuple[State, int]]] | None:
    """The states with the amounts already added, and a table that adds 0. None if no quicker."""
    if table.ends or min(len(items), len(table.outcomes)) < costs.WIDE_SUM:
        return None
    outcomes, at = _grouped(table.outcome_weights(), addition.amount), addition.total
    (nothing, amounts), *others = outcomes.items()
    totals = _grouped(dict(items), at)
    if others or not all(map(_is_wide, (amounts, *totals.values()))):
        return None
    return Table({nothing: 1}, 1), [
        ((*state[:at], value, *state[at + 1 :]), weight)
        for state, weights in totals.items()
        for value, weight in _sums(weights, amounts).items()
    ]
