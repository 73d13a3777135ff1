"""Prints odds as a chart, a summary, CSV or JSON, and draws their picture."""

import shutil
import sys
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import click
from attrs import frozen

from gsruntime import Distribution, InputError, charts, fraction_text
from gsruntime.charts.notes import headlines, plain_signs
from gsruntime.charts.pictures import drawing, picture_kind, plot_means
from gsruntime.charts.summary import POINTS, Cell, by_question, summary_csv, summary_text
from gsruntime.cli.odds.tuning import Tuner
from gsruntime.cli.output import show, show_json
from gsruntime.cli.shapes import problem_json


def _display() -> dict[str, Any]:
    width = max(40, shutil.get_terminal_size().columns)
    return {"width": width, "encoding": sys.stdout.encoding or "utf-8"}


def show_chart(series: Sequence[Distribution], *, at_least: bool = False) -> None:
    show(charts.text_chart(series, at_least=at_least, **_display()))


def say_if_exact(series: Sequence[Distribution]) -> None:
    """Other kinds of answer head their own charts. A program that reads a chart gets no more."""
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
    }


@frozen
class Report:
    """The options that say how odds are shown."""

    as_json: bool
    as_csv: bool
    at_least: bool
    summary: bool
    plot: Path | None
    title: str
    tells_method: bool

    def __attrs_post_init__(self) -> None:
        if self.as_json and self.as_csv:
            raise InputError("Choose one of --json and --csv.")
        if self.at_least and self.summary:
            raise InputError("--at-least is a view of every outcome, so it goes with no summary.")
        if self.plot:
            picture_kind(self.plot)

    def show(self, cells: Sequence[Cell], tuner: Tuner | None = None) -> None:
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
            self._show_text(cells)
        for note in dict.fromkeys(filter(None, (each.triggers for each in series))):
            show(note, err=self.as_csv)
        for line in tuner.verdict() if tuner else ():
            show(line.translate(plain_signs(_display()["encoding"])), err=self.as_csv)
        self._draw(cells, tuner)

    def data(self, cells: Sequence[Cell]) -> dict[str, object]:
        several = len(by_question(cells)) > 1
        return {"series": [self._json(cell, several) for cell in cells]}

    def _show_text(self, cells: Sequence[Cell]) -> None:
        say_if_exact([cell.odds for cell in cells])
        if self.summary:
            show(summary_text(cells, **_display()))
        else:
            show_chart([cell.odds for cell in cells], at_least=self.at_least)

    def _draw(self, cells: Sequence[Cell], tuner: Tuner | None) -> None:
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


def _tuned_json(tuner: Tuner) -> dict[str, object]:
    return {
        "name": tuner.span.name,
        "value": tuner.span.value(tuner.best),
        "mean": _fraction(tuner.tried[tuner.best].odds.mean),
        "reaches_aim": tuner.reaches_aim,
        "monotonic": tuner.is_monotonic,
        "rivals": [tuner.span.value(at) for at in tuner.rivals],
    }
