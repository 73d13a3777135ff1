"""The report of `gsr odds`: a summary of the series, their charts, and every outcome."""

from collections.abc import Iterator, Sequence

from gsruntime import Distribution
from gsruntime.charts.notes import (
    chance_margin,
    given_text,
    headlines,
    margin_text,
    mean_margin,
    mean_text,
    notes_of,
    percent,
)
from gsruntime.charts.summary import POINTS, distinct
from gsruntime.charts.text import Row, at_least_rows, is_numeric, number_of, rows_of, shown_rows
from gsruntime.report.parts import Chart, Entry, Part, Report, Scale, Table, Tick

# The stylesheet has this many colours, each with its own dashes.
_MOST_LINES = 6
_MOST_ROWS, _MOST_POINTS, _MOST_COLUMNS, _MOST_NOTES = 60, 400, 24, 12


def _chance(chance: float, each: Distribution) -> Entry:
    return Entry(percent(chance), chance, margin_text(chance, each))


def _summary(series: Sequence[Distribution], suffix: str) -> Table:
    scale = Scale([0, *(float(x.mean or 0) + s * mean_margin(x) for x in series for s in (-1, 1))])
    rows = []
    for each in series:
        mean, (text, _, margin) = float(each.mean or 0), mean_text(each).partition(" ± ")
        figures = [each.deviation, *map(each.quantile, POINTS.values())]
        bar = scale.bar(0, mean, mean_margin(each)) if text else None
        rows.append(
            [
                Entry(each.label or "Result"),
                Entry(text, mean, margin and f"±{margin}"),
                *(Entry("" if x is None else f"{x:,.6g}", x or 0) for x in figures),
                *[Entry("", mean, bar=bar)] * (len(series) > 1),
            ]
        )
    headings = ["", "Mean", "Deviation", "5%", "Median", "95%", *[""] * (len(series) > 1)]
    return Table(f"Summary{suffix}", headings, rows)


def _chart(title: str, rows: Sequence[Row], series: Sequence[Distribution], steps: bool) -> Chart:
    across = Scale(map(number_of, rows))
    up = Scale([0, *(chance for row in rows for chance in row.chances)])
    lines: list[list[tuple[float, float]]] = [[] for _ in series]
    for at, points in enumerate(lines):
        for row in rows:
            height = round(100 - up(row.chances[at]), 2)
            if steps and points:
                points.append((points[-1][0], height))
            points.append((across(number_of(row)), height))
    whole = all(type(row.value) is int for row in rows)
    return Chart(
        title,
        series[0].question or "result",
        [Tick(across(x), f"{x:,.6g}") for x in across.round_numbers(whole=whole)],
        [Tick(100 - up(y), f"{100 * y:.4g}%") for y in up.round_numbers()],
        lines,
        legend=[each.label for each in series] if series[1:] else (),
    )


def _outcomes(series: Sequence[Distribution], suffix: str) -> Table:
    shown, numeric = shown_rows(series, False, _MOST_ROWS), is_numeric(series)
    rows = [
        [Entry(row.text, at if numeric else None), *map(_chance, row.chances, series)]
        for at, row in enumerate(shown)
    ]
    headings = ["Outcome", *(each.label or "Chance" for each in series)]
    if len(series) == 1:
        (each,) = series
        if numeric:
            headings.append("At least")
            for entries, above in zip(rows, at_least_rows(shown, series), strict=True):
                entries.append(_chance(above.chances[0], each))
        headings.append("")
        scale = Scale([0, *(row.chances[0] for row in shown)])
        for entries, (_, _, (chance,)) in zip(rows, shown, strict=True):
            margin = chance_margin(chance, each) if each.samples else 0
            entries.append(Entry("", chance, bar=scale.bar(0, chance, margin)))
    return Table(f"Outcomes{suffix}", headings, rows)


def _parts(series: Sequence[Distribution], suffix: str) -> Iterator[Part]:
    if not (rows := rows_of(series)):
        return
    if is_numeric(series):
        yield _summary(series, suffix)
        if len(rows) > 2 and len(series) <= _MOST_LINES:
            # A line through the chances would pass over any number that cannot come up.
            is_a_run = all(type(row.value) is int for row in rows) and (
                number_of(rows[-1]) - number_of(rows[0]) == len(rows) - 1 < _MOST_POINTS
            )
            if is_a_run and series[1:]:
                yield _chart(f"Chance of each outcome{suffix}", rows, series, steps=False)
            above = at_least_rows(rows, series)
            above = [*above[: -1 : 1 + len(above) // _MOST_POINTS], above[-1]]
            yield _chart(f"Chance of at least each outcome{suffix}", above, series, steps=True)
    if len(series) <= _MOST_COLUMNS or not is_numeric(series):
        yield _outcomes(series, suffix)


def odds_report(series: Sequence[Distribution]) -> Report:
    questions = distinct(each.question for each in series)
    parts: list[Part] = []
    for question in questions:
        suffix = f": {question}" if questions[1:] else ""
        parts += _parts([each for each in series if each.question == question], suffix)
    findings = notes_of(series, _MOST_NOTES)
    if any(each.interrupted for each in series):
        findings.insert(0, "The estimate was stopped early.")
    facts = [("Measure", ", ".join(x or "the script's result" for x in questions))]
    if given := [", ".join(filter(None, [x.label, t])) for x in series if (t := given_text(x))]:
        facts.append(("Chance of the condition", "; ".join(given)))
    method = headlines(series) or ["The odds are exact."]
    if any(each.samples for each in series):
        method.append("The true value is within a figure's ± margin 95 times in 100.")
    method += distinct(
        filter(None, (x for each in series for x in (each.triggers, each.engine_note)))
    )
    return Report("What are the odds?", "", facts, findings, parts, method)
