"""What a balance study finds, as plain immutable values.

Every `margin` is the half width of a 95% interval, and is 0 for an exact figure.
"""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from attrs import frozen


class Mean(NamedTuple):
    """The mean result of one cell. `plays` is 0 if it is exact."""

    mean: float
    margin: float
    plays: int = 0


class Rank(NamedTuple):
    """A row's mean over all the columns."""

    name: str
    mean: float
    margin: float


class Dominance(NamedTuple):
    """The row `name` does clearly worse than the row `by` against every column."""

    name: str
    by: str


class TableCell(NamedTuple):
    """Where a table holds a number.

    `file` is the name that the script gave to gsTable, and `path` is the file on disk, if it is
    one. `row` counts from 1, as a spreadsheet does. `column` counts from 0, and `heading` is its
    heading. `key` is the row's key in a Map, or its index in a List.
    """

    file: str
    path: Path | None
    sheet: str | None
    row: int
    column: int
    heading: str
    key: str


class Stat(NamedTuple):
    """A number in a script's constants. `name` is its setting, such as `UNITS.Knight.hp`."""

    name: str
    value: int | float
    cell: TableCell | None = None


class Constant(NamedTuple):
    """A constant whose value is one number or one text.

    For a text, `options` lists the values that it could be set to, such as the keys of the table in
    which it appears. `is_switch` is true if the constant is written as `true` or `false`.
    """

    name: str
    value: int | float | str
    options: tuple[str, ...] = ()
    is_switch: bool = False


class Weight(NamedTuple):
    """How much the mean changes when one number is raised from `value` by `step`.

    `is_clear` is false if chance alone could explain the change, given how many numbers were tried.
    """

    name: str
    change: float
    margin: float
    is_clear: bool
    value: int | float
    step: int | float = 1


class CellChange(NamedTuple):
    """One cell, or one row's mean, before and after an edit. A row's mean has no `column`.

    `is_clear` is false if chance alone could explain it, given how many were compared.
    """

    row: str
    column: str | None
    before: float
    after: float
    change: float
    margin: float
    is_clear: bool


class TunedStat(NamedTuple):
    """A number that was free to move from `low` to `high`. `cell` is where a table holds it."""

    name: str
    before: int | float
    after: int | float
    low: int | float
    high: int | float
    cell: TableCell | None = None


class StudyQuestion(NamedTuple):
    """What was asked. `each` gives the values of the rows' setting, and then of the columns'."""

    script: str
    each: Mapping[str, tuple[str, ...]]
    of: str | None
    settings: Mapping[str, str]


class StudyMethod(NamedTuple):
    """How the figures were found.

    `plays` counts the plays of the whole study. `engine` is "native", "python" or "exact", and
    `engine_note` says why plays were left to Python. `margin` is the margin that was asked for.
    `interrupted` is true if Ctrl-C stopped the study, so that its margins are wider than that.
    """

    plays: int
    seed: int
    engine: str
    margin: float | None
    interrupted: bool = False
    engine_note: str | None = None


@frozen(kw_only=True)
class Study:
    """The fields that every study's result has. `is_chance` is true if every play gave 0 or 1."""

    question: StudyQuestion
    method: StudyMethod
    is_chance: bool

    def to_data(self) -> dict[str, Any]:
        """The result as the JSON data that `gsr balance --json` prints."""
        each = {name: list(values) for name, values in self.question.each.items()}
        asked = {"each": each, "settings": dict(self.question.settings)}
        return {
            "question": self.question._asdict() | asked,
            "method": self.method._asdict(),
            "is_chance": self.is_chance,
        }

    def _repr_html_(self) -> str:
        """What Jupyter shows. Reports are a layer above studies, so they are loaded by name."""
        return str(import_module("gsruntime.report.page").notebook_html(self))


@frozen(kw_only=True)
class Matchups(Study):
    """Who beats whom. `cells[row][column]` takes names, and `ranking` has the best row first.

    With one `each`, there is one column, named "mean". In each of `circles`, every unit clearly
    beats the next, and the last beats the first.
    """

    rows: tuple[str, ...]
    columns: tuple[str, ...]
    cells: Mapping[str, Mapping[str, Mean]]
    ranking: tuple[Rank, ...]
    dominated: tuple[Dominance, ...] = ()
    circles: tuple[tuple[str, ...], ...] = ()

    def to_data(self) -> dict[str, Any]:
        return {
            "rows": list(self.rows),
            "columns": list(self.columns),
            "cells": {
                row: {column: cell._asdict() for column, cell in cells.items()}
                for row, cells in self.cells.items()
            },
            "ranking": [rank._asdict() for rank in self.ranking],
            "dominated": [pair._asdict() for pair in self.dominated],
            "circles": [list(circle) for circle in self.circles],
        } | super().to_data()


@frozen(kw_only=True)
class Weights(Study):
    """How much each stat matters, largest first. `base` is the mean with nothing changed."""

    weights: tuple[Weight, ...]
    base: Mean

    def to_data(self) -> dict[str, Any]:
        weights = [weight._asdict() for weight in self.weights]
        return {"weights": weights, "base": self.base._asdict()} | super().to_data()


@frozen(kw_only=True)
class Comparison(Study):
    """What an edit did to each cell, and to each row's mean, largest in size first.

    `before` and `after` are the two tables. Only the cells that both have are in `changes`.
    """

    changes: tuple[CellChange, ...]
    row_changes: tuple[CellChange, ...]
    before: Matchups
    after: Matchups

    @property
    def clear_changes(self) -> tuple[CellChange, ...]:
        return tuple(change for change in self.changes if change.is_clear)

    def to_data(self) -> dict[str, Any]:
        return {
            "changes": [change._asdict() for change in self.changes],
            "row_changes": [change._asdict() for change in self.row_changes],
            "before": self.before.to_data(),
            "after": self.after.to_data(),
        } | super().to_data()


@frozen(kw_only=True)
class Tuning(Study):
    """The numbers that bring each row's mean nearest to `aim`.

    `before` is the table with the script's own numbers. `after` is the table with the new ones,
    measured on rolls that the search did not use. `reached` is true if each of its rows is within
    `tolerance` of the aim. `notes` are sentences that say what stands in the way if not.
    """

    stats: tuple[TunedStat, ...]
    aim: float
    tolerance: float
    reached: bool
    before: Matchups
    after: Matchups
    notes: tuple[str, ...] = ()

    @property
    def values(self) -> dict[str, int | float]:
        """The new numbers by name, which can be passed as `settings`."""
        return {stat.name: stat.after for stat in self.stats}

    @property
    def ranking(self) -> tuple[Rank, ...]:
        return self.after.ranking

    def to_data(self) -> dict[str, Any]:
        return {
            "values": self.values,
            "ranking": [rank._asdict() for rank in self.ranking],
            "old_values": {stat.name: stat.before for stat in self.stats},
            "aim": self.aim,
            "tolerance": self.tolerance,
            "reached": self.reached,
            "notes": list(self.notes),
            "before": self.before.to_data(),
            "after": self.after.to_data(),
        } | super().to_data()


class LiveGame(NamedTuple):
    """A game in the form that a browser plays. Pass it to `html_report` as `live`.

    `data` has the rules and the tables. `plays` says how often each cell is to be played, and
    `table` is the one that those cells belong to, or None for odds.
    """

    data: Mapping[str, Any]
    plays: tuple[int, ...]
    table: Matchups | None
