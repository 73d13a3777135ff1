"""Prints a script's source with the chance that each line runs, for `gsr odds --lines`."""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from gsruntime import LineChance, LineOdds, fraction_text
from gsruntime.charts.notes import percent
from gsruntime.cli.output import show, show_json
from gsruntime.values.text import counted, one_line, shorten

_NEVER, _NOT_SEEN = "never", "not seen"
# Less than this cannot change a percentage as it is shown.
_NEGLIGIBLE = 1e-6


def _chance(each: LineChance) -> str:
    if each.in_odds:
        return "in gsOdds"
    if each.is_estimate:
        return f"~{percent(each.chance)}" if each.chance else _NOT_SEEN
    if not each.chance:
        return f"<={max(float(each.unresolved) * 1.05, 1e-99):.2g}" if each.unresolved else _NEVER
    return (">=" if each.unresolved > _NEGLIGIBLE else "") + percent(each.chance)


def _json(each: LineChance) -> dict[str, Any]:
    return {
        "chance": fraction_text(each.chance),
        "unresolved": fraction_text(each.unresolved),
        "estimate": each.is_estimate,
        "never": each.never,
        "in_odds": each.in_odds,
    }


def _series_json(series: LineOdds) -> dict[str, object]:
    lines = [
        {"file": x.source.name, "line": x.line, **_json(x)}
        | {"statements": [{"column": part.column, **_json(part)} for part in x.parts]}
        for x in series.lines
    ]
    found = {"label": series.label, "answers": series.answers, "samples": series.samples}
    return found | {"lines": lines}


def _remarks(line: LineChance) -> str:
    """The statements on the line that have another chance than the one before them."""
    runs = [(chance, next(parts)) for chance, parts in groupby(line.parts, key=_chance)]
    runs = runs[1:] if runs[0][0] == _chance(line) else runs
    remarks = [f"{chance}: {shorten(x.text.splitlines()[0], 30)}" for chance, x in runs]
    return f"  // {'  '.join(remarks)}" if remarks else ""


def _places(lines: Sequence[LineChance], word: str) -> str:
    found = [x for x in lines if any(_chance(part) == word for part in x.parts)]
    return "; ".join(
        f"{name}:"
        + ", ".join(f"{x.line}{'' if _chance(x) == word else ' (part)'}" for x in of_file)
        for name, of_file in groupby(found, key=lambda x: x.source.name)
    )


def _show_series(series: LineOdds) -> None:
    if series.label:
        show(one_line(series.label), bold=True)
    if plays := series.samples:
        margin = f"each is within {min(1, 0.98 / math.sqrt(plays)):.2%} (95%)"
        show(f"~ is an estimate from {counted(plays, 'play')}: {margin}.", bold=True)
    for source, found in groupby(series.lines, key=lambda x: x.source):
        show(one_line(source.name), bold=True)
        lines = {x.line: x for x in found}
        for number, text in enumerate(source.text.rstrip("\n").split("\n"), 1):
            line = lines.get(number)
            chance, remarks = (_chance(line), _remarks(line)) if line else ("", "")
            is_dead = line is not None and any(part.never for part in line.parts)
            row = f"{chance:>9} {'!' if is_dead else ' '}{number:4}  {text.expandtabs(4)}{remarks}"
            show(row.rstrip(), fg="red" if is_dead else None)
    if never := _places(series.lines, _NEVER):
        show(one_line(f"Never runs: {never}"))
    if unseen := _places(series.lines, _NOT_SEEN):
        show(one_line(f"Not seen in these plays, but may still run: {unseen}"))
    if all(part.chance for line in series.lines for part in line.parts):
        show("Every line can run.")


def show_lines(found: Sequence[LineOdds], as_json: bool) -> None:
    if as_json:
        show_json({"series": [*map(_series_json, found)]})
        return
    for at, series in enumerate(found):
        if at:
            show("")
        _show_series(series)
