"""What a live report adds to a page: a control for each number, and the data for assets/live.js."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from gsruntime import Distribution, InputError, LiveGame, Matchups, Study, printable
from gsruntime.charts.figures import slider_range
from gsruntime.charts.notes import mean_text
from gsruntime.charts.summary import as_cell
from gsruntime.report.studies import figure_of, in_order

_MOST_NUMBERS = 5000
# JavaScript holds whole numbers exactly only below this.
_LARGEST = 2**53


class Control(NamedTuple):
    """A box for the number at index `at`, and a slider that runs from `low` to `high`."""

    at: int
    name: str
    label: str
    value: int | float
    low: float
    high: float
    step: float


class Live(NamedTuple):
    """`groups` has the controls by the record or Map that holds their numbers."""

    subject: str
    groups: dict[str, list[Control]]
    data: dict[str, Any]


def _numbers(games: Sequence[LiveGame]) -> list[dict[str, Any]]:
    """The numbers that a reader may change. One that a sweep sets is not among them."""
    found = {
        (number["name"], number["value"]): number
        for data, *_ in games
        for number in data["numbers"]
        if abs(number["value"]) < _LARGEST
        and any(
            number["name"] in x["numbers"] or number["name"] in x["shifted"] for x in data["cells"]
        )
    }
    values = Counter(name for name, _ in found)
    numbers = [number for (name, _), number in found.items() if values[name] == 1]
    if not numbers:
        raise InputError(
            "A live report needs a number to change. Declare one, as in const Integer BONUS = 2;"
        )
    if len(numbers) > _MOST_NUMBERS:
        raise InputError(
            f"A live report takes up to {_MOST_NUMBERS:,} numbers, and this has {len(numbers):,}."
        )
    return [x | {"label": printable(x["name"]), "cell": as_cell(x["name"])} for x in numbers]


def _study_data(table: Matchups, game: LiveGame) -> dict[str, Any]:
    """Rows and columns are in the order of the grid that was sent: best first."""
    (_, columns), width = in_order(table), len(table.columns)
    rows = []
    for name, mean, margin in table.ranking:
        places = [table.rows.index(name) * width + table.columns.index(x) for x in columns]
        cells = [{"at": at, "plays": game.plays[at]} for at in places]
        sent = figure_of(table, mean, margin).text
        rows.append({"name": printable(name), "sent": sent, "game": 0, "cells": cells})
    settings = [*table.question.each, ""]
    shown = [*map(printable, columns)] if settings[2:] else None
    return {"study": {"heading": settings[0], "columns": shown}, "rows": rows}


def _odds_data(series: Sequence[Distribution], games: Sequence[LiveGame]) -> dict[str, Any]:
    rows = [
        {
            "name": printable(each.label or each.question or "Result"),
            "sent": mean_text(each),
            "game": at,
            "cells": [{"at": 0, "plays": game.plays[0]}],
        }
        for at, (each, game) in enumerate(zip(series, games, strict=True))
    ]
    return {"study": None, "rows": rows}


def live_parts(result: Study | Sequence[Distribution], games: Sequence[LiveGame]) -> Live:
    tables = (
        [getattr(result, "after", result)] if isinstance(result, Study) else [None] * len(result)
    )
    if [game.table for game in games] != tables:
        raise InputError("live takes the LiveGame of this study, or one for each of these series.")
    if table := games[0].table:
        subject = "the table" if table == result else "the new table"
        data = _study_data(table, games[0])
    else:
        assert not isinstance(result, Study)
        subject, data = "the script", _odds_data(result, games)
    # Every game has the same runtime, so the page holds one copy.
    data["runtime"] = games[0].data["runtime"]
    data["games"] = [{**game.data, "runtime": None} for game in games]
    data["numbers"] = _numbers(games)
    groups: dict[str, list[Control]] = {}
    for at, number in enumerate(data["numbers"]):
        name, value = number["name"], number["value"]
        group, _, label = name.rpartition(".")
        groups.setdefault(group, []).append(Control(at, name, label, value, *slider_range(value)))
    return Live(subject, groups, data)
