"""Prints odds as a chart, a summary, CSV, JSON or annotated source, and draws their picture."""

import math
import sys
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import groupby
from pathlib import Path
from typing import Any

import click
from attrs import Factory, frozen

from gsruntime import (
    Distribution,
    InputError,
    LineChance,
    LineOdds,
    LiveGame,
    charts,
    fraction_text,
)
from gsruntime.balance.search import Tuner
from gsruntime.charts.notes import headlines, percent, plain_signs
from gsruntime.charts.pictures import drawing, picture_kind, plot_means
from gsruntime.charts.summary import POINTS, Cell, by_question, summary_csv, summary_text
from gsruntime.cli.html import HtmlFile
from gsruntime.cli.output import problem_json, screen, show, show_json
from gsruntime.cli.question_options import check_one_format
from gsruntime.values.text import counted, one_line, shorten

_ENGINES = {"native": "by the native engine", "python": "in Python"}


def chart_text(series: Sequence[Distribution], *, at_least: bool = False) -> str:
    return charts.text_chart(series, at_least=at_least, **screen())


def show_chart(series: Sequence[Distribution]) -> None:
    show(chart_text(series))


def show_engine(series: Sequence[Distribution], *, err: bool = False) -> None:
    """Say which engine played the estimates, if there are any, and give its first note."""
    engines = [text for name, text in _ENGINES.items() if any(x.engine == name for x in series)]
    note = next((each.engine_note for each in series if each.engine_note), "")
    if engines:
        show(one_line(f"Played {' and '.join(engines)}. {note}".rstrip()), err=err, dim=True)


def say_if_exact(series: Sequence[Distribution]) -> None:
    """At a terminal, say that the odds are exact. Inexact odds have a heading of their own."""
    if sys.stdout.isatty() and not headlines(series):
        show("Exact odds.", dim=True)


def _fraction(number: Fraction | None) -> str | None:
    return None if number is None else fraction_text(number)


def _estimate_json(each: Distribution) -> dict[str, object] | None:
    if each.samples is None:
        return None
    return {
        "samples": each.samples,
        "margin": each.margin,
        "intervals": {x.text: [*map(float, each.interval(x))] for x in each.outcomes},
        "mean_interval": each.mean_interval and [*map(float, each.mean_interval)],
        "engine": each.engine,
        "engine_note": each.engine_note,
    }


@frozen
class OddsReport:
    """The options that say how odds are shown."""

    as_json: bool
    as_csv: bool
    at_least: bool
    summary: bool
    plot: Path | None
    title: str
    tells_method: bool
    page: HtmlFile = Factory(lambda: HtmlFile(None))
    # What was asked, for the page.
    asked: dict[str, str] = Factory(dict)
    live_games: Callable[[Sequence[Cell]], list[LiveGame]] | None = None

    def __attrs_post_init__(self) -> None:
        check_one_format(self.as_json, self.as_csv)
        if self.at_least and self.summary:
            raise InputError("--at-least is a view of every outcome, so it goes with no summary.")
        if self.plot:
            picture_kind(self.plot)

    def show(self, cells: Sequence[Cell], tuner: Tuner[Cell] | None = None) -> None:
        if self.as_json:
            # A reader of JSON gets one object, so a picture that fails must fail first.
            self._draw(cells, tuner)
            show_json(self.data(cells) | ({"tuned": _tuned_json(tuner)} if tuner else {}))
            return
        series = [cell.odds for cell in cells]
        if self.as_csv:
            text = (
                summary_csv(cells)
                if self.summary
                else charts.csv_table(series, at_least=self.at_least)
            )
            click.echo(text, nl=False)
        else:
            say_if_exact(series)
            show(self.text(cells))
        if not self.as_csv or any(each.engine_note for each in series):
            show_engine(series, err=self.as_csv)
        for note in dict.fromkeys(filter(None, (each.triggers for each in series))):
            show(note, err=self.as_csv)
        for line in tuner.verdict() if tuner else ():
            show(line.translate(plain_signs(screen()["encoding"])), err=self.as_csv)
        self._draw(cells, tuner)

    def data(self, cells: Sequence[Cell]) -> dict[str, object]:
        several = len(by_question(cells)) > 1
        return {"series": [self._json(cell, several) for cell in cells]}

    def text(self, cells: Sequence[Cell]) -> str:
        if self.summary:
            return summary_text(cells, **screen())
        return chart_text([cell.odds for cell in cells], at_least=self.at_least)

    def _draw(self, cells: Sequence[Cell], tuner: Tuner[Cell] | None) -> None:
        self.page.write(
            [cell.odds for cell in cells],
            title=self.title,
            question=self.asked,
            findings=[*tuner.verdict()] if tuner and self.page.path else (),
            live=self.live_games(cells) if self.live_games else None,
        )
        if not self.plot:
            return
        kind = picture_kind(self.plot)
        with drawing(self.plot):
            if self.summary:
                plot_means(cells, self.plot, kind, self.title, tuner.aim if tuner else None)
            else:
                charts.plot([cell.odds for cell in cells], self.plot, kind, self.title)

    def _json(self, cell: Cell, several_questions: bool) -> dict[str, object]:
        each = cell.odds
        data: dict[str, object] = {
            "label": each.label,
            "answers": each.answers,
            "outcomes": {text: fraction_text(chance) for _, text, chance in each.outcomes},
            "mean": _fraction(each.mean),
            "deviation": each.deviation,
            "errors": [
                {"probability": fraction_text(c), **problem_json(p)} for p, c in each.errors
            ],
            "never_ends": fraction_text(each.never_ends),
            "unresolved": fraction_text(each.unresolved),
            "estimate": _estimate_json(each),
        }
        if several_questions:
            data["question"] = each.question
        if each.given_chance is not None:
            data["given"] = _fraction(each.given_chance)
        if each.triggers:
            data["triggers"] = each.triggers
        if each.limits:
            data["limits"] = each.limits
        if self.tells_method:
            data |= {"method": each.method, "why": each.why}
        if self.summary:
            points = {name: each.quantile(share) for name, share in POINTS.items()}
            data |= {"swept": cell.swept, "points": points}
        return data


def _tuned_json(tuner: Tuner[Cell]) -> dict[str, object]:
    return {
        "name": tuner.span.name,
        "value": tuner.span.value(tuner.best),
        "mean": _fraction(tuner.tried[tuner.best].found.odds.mean),
        "reaches_aim": tuner.reaches_aim,
        "monotonic": tuner.is_monotonic,
        "rivals": [tuner.span.value(at) for at in tuner.rivals],
    }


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


def _chance_json(each: LineChance) -> dict[str, Any]:
    return {
        "chance": fraction_text(each.chance),
        "unresolved": fraction_text(each.unresolved),
        "estimate": each.is_estimate,
        "never": each.never,
        "in_odds": each.in_odds,
    }


def _series_json(series: LineOdds) -> dict[str, object]:
    lines = [
        {"file": x.source.name, "line": x.line, **_chance_json(x)}
        | {"statements": [{"column": part.column, **_chance_json(part)} for part in x.parts]}
        for x in series.lines
    ]
    found = {"label": series.label, "answers": series.answers, "samples": series.samples}
    return found | {"lines": lines}


def _remarks(line: LineChance) -> str:
    """Note each statement on the line whose chance differs from that of the one before it."""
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
