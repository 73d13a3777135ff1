"""Finds what a script offers to a balance study: its sides, their units and the tables' columns."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from gsruntime import Constant, Runtime, Source, Stat

_SHARE = 0, 1


class Side(NamedTuple):
    """`value` is the unit that the script names. `units` are those with numbers to weigh."""

    name: str
    value: str
    table: str
    units: tuple[str, ...]


class Column(NamedTuple):
    """A column of numbers in a table's file, and a range in which to tune it."""

    title: str
    low: float
    high: float


class Roster(NamedTuple):
    """`columns` are listed by the pattern that names their numbers, such as `UNITS.*.hp`."""

    constants: Sequence[Constant]
    sides: dict[str, Side]
    columns: dict[str, Column]

    def numbers_of(self, table: str, unit: str) -> tuple[str, ...]:
        """The patterns that weigh a unit. A share such as 55% is raised by 0.01, and not by 1."""
        shares = (
            f"{pattern.replace('*', unit)}=0.00..1.00"
            for pattern, column in self.columns.items()
            if pattern.startswith(f"{table}.") and (column.low, column.high) == _SHARE
        )
        return f"{table}.{unit}", *shares


def find_roster(runtime: Runtime, script: Source) -> Roster:
    constants, stats = runtime.balance.constants(script), runtime.balance.stats(script)
    tables = runtime.balance.sides(script)
    keys: dict[str, dict[str, None]] = {table: {} for table in tables.values()}
    for name, _, cell in stats:
        for table in (x for x in keys if name.startswith(f"{x}.")):
            keys[table][cell.key if cell else name[len(table) + 1 :].partition(".")[0]] = None
    values = {each.name: str(each.value) for each in constants}
    sides = {x: Side(x, values[x], table, (*keys[table],)) for x, table in tables.items()}
    return Roster(constants, sides, _columns(stats, {*tables.values()}))


def _columns(stats: Sequence[Stat], own_tables: set[str]) -> dict[str, Column]:
    """The columns of the sides' own tables come first."""
    values: dict[tuple[str, str, str], list[float]] = {}
    for name, value, cell in stats:
        if cell and cell.path:
            # A module's table has a dot in its own name, as `rules.UNITS` does.
            table = f"{name}.".partition(f".{cell.key}.")[0]
            field = name.removeprefix(f"{table}.{cell.key}")
            values.setdefault((table, field, cell.heading), []).append(value)
    has_several = len({table for table, _, _ in values}) > 1
    return {
        f"{table}.*{field}": Column(
            f"{heading or field[1:]}{f' in {table}' * has_several}",
            *_range(values[table, field, heading]),
        )
        for table, field, heading in sorted(values, key=lambda x: x[0] not in own_tables)
    }


def _range(values: Sequence[float]) -> tuple[float, float]:
    """A wide range, since the search prefers small changes anyway. It keeps the numbers' sign."""
    least, most = min(values), max(values)
    if isinstance(most, float) and 0 <= least <= most <= 1:
        return _SHARE
    low = math.ceil(least / 4) if least > 0 else math.floor(2.5 * least)
    return min(low, least), max(math.ceil(2.5 * most), 5)
