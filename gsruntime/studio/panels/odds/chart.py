"""Turns distributions into the options of a chart and the rows of a table."""

from collections.abc import Sequence
from typing import Any

from gsruntime import Distribution
from gsruntime.charts.notes import chance_margin, clipped, given_text, mean_text, percent
from gsruntime.charts.text import Row, is_numeric, number_of, rows_of, shown_rows

_MOST_NUMBERS, _MOST_TEXTS, _MOST_BARS, _MOST_LABELS = 70, 16, 90, 8
_LIGHT = [
    "#2f7ec2",
    "#e08420",
    "#2a9d6f",
    "#c2529b",
    "#7d62c9",
    "#b59a12",
    "#d1523f",
    "#4aa8b8",
    "#7a8694",
]
_DARK = [
    "#5aa5e6",
    "#f0a04b",
    "#55c79a",
    "#e283c0",
    "#a891ec",
    "#d9c24a",
    "#f08370",
    "#74cddb",
    "#9da8b5",
]
# The tooltip is an element whose text is set, so nothing in it can be read as HTML.
_TOOLTIP = """points => Object.assign(document.createElement("div"), {
  className: "odds-tip",
  textContent: [points[0].name, ...points.map(x => x.data.tip)].join("\\n"),
})"""


def colour(at: int, is_dark: bool) -> str:
    return (_DARK if is_dark else _LIGHT)[at % len(_LIGHT)]


def chart_rows(series: Sequence[Distribution], at_least: bool) -> list[Row]:
    """The rows to draw. A whole number that cannot come up keeps its place on the axis."""
    rows = shown_rows(series, at_least, _MOST_NUMBERS if is_numeric(series) else _MOST_TEXTS)
    if at_least or not rows or any(type(row.value) is not int for row in rows):
        return rows
    numbers = range(int(number_of(rows[0])), int(number_of(rows[-1])) + 1)
    is_banded = any(row.text != str(row.value) for row in rows)
    if is_banded or numbers.stop - numbers.start > 3 * _MOST_NUMBERS:
        return rows
    found = {row.value: row for row in rows}
    return [found.get(x) or Row(x, str(x), [0.0] * len(series)) for x in numbers]


def outcome_at(rows: Sequence[Row], at: int, each: Distribution) -> str | None:
    """The likeliest outcome of a series among those that a row stands for."""
    own = rows_of([each])
    if each.is_numeric and all(isinstance(row.value, int | float) for row in rows):
        own = [x for x in own if number_of(x) >= number_of(rows[at])]
        if below := [x for x in own if rows[at + 1 :] and number_of(x) < number_of(rows[at + 1])]:
            own = below
    else:
        shown = {row.text for row in rows}
        same = [x for x in own if x.text == rows[at].text]
        own = same or [x for x in own if x.text not in shown]
    return max(own, key=lambda x: x.chances[0]).text if own else None


def _point(chance: float, each: Distribution) -> dict[str, Any]:
    margin = f" ± {chance_margin(chance, each):.2%}" if each.samples else ""
    label = f"{clipped(each.label, 40)}: " if each.label else ""
    short = f"{'~' if each.samples else ''}{percent(chance)}" if chance else ""
    tip = f"{label}{percent(chance)}{margin}"
    return {"value": 100 * chance, "tip": tip, "label": {"formatter": short}}


def chart_options(
    series: Sequence[Distribution], rows: Sequence[Row], at_least: bool, is_dark: bool
) -> dict[str, Any]:
    quiet, rule, paper, ink = (
        ("#9da8b5", "#303843", "#1d232b", "#e4e8ed")
        if is_dark
        else ("#56606c", "#dfe3e8", "#ffffff", "#1d232b")
    )
    numeric = is_numeric(series)
    has_lines = numeric and len(series) > 1 and len(rows) * len(series) > _MOST_BARS
    outcomes = {
        "type": "category",
        "data": [("≥" if at_least else "") + clipped(row.text, 80) for row in rows],
        "inverse": not numeric,
        "axisTick": {"show": False},
        "axisLine": {"lineStyle": {"color": rule}},
        "axisLabel": {"color": quiet, "width": 170, "overflow": "truncate", "textMargin": [0, 14]},
    }
    chances = {
        "type": "value",
        "axisLabel": {"color": quiet, "formatter": "{value}%"},
        "splitLine": {"lineStyle": {"color": rule}},
    }
    return {
        "animation": False,
        "grid": {
            "left": 4,
            "right": 16 if numeric else 56,
            "top": 20,
            "bottom": 8,
            "containLabel": True,
        },
        "xAxis": outcomes if numeric else chances,
        "yAxis": chances if numeric else outcomes,
        "tooltip": {
            "trigger": "axis",
            "axisPointer": {"type": "shadow"},
            "confine": True,
            "backgroundColor": paper,
            "borderColor": rule,
            "textStyle": {"color": ink, "fontSize": 12},
            ":formatter": _TOOLTIP,
        },
        "series": [
            {
                "type": "line" if has_lines else "bar",
                "color": colour(at, is_dark),
                "barMaxWidth": 64 if numeric else 28,
                "barGap": "8%",
                "barCategoryGap": "18%",
                "label": {
                    "show": len(rows) * len(series) <= (_MOST_LABELS if numeric else _MOST_TEXTS),
                    "position": "top" if numeric else "right",
                    "color": quiet,
                    "fontSize": 11,
                },
                "emphasis": {"itemStyle": {"borderColor": ink, "borderWidth": 1.5}},
                "symbol": "circle",
                "symbolSize": 5,
                "data": [_point(row.chances[at], each) for row in rows],
            }
            for at, each in enumerate(series)
        ],
    }


def bar_text(options: dict[str, Any], which: int, at: int) -> str:
    """One bar of the chart that has these options, in words."""
    outcomes = options["xAxis"].get("data") or options["yAxis"]["data"]
    return f"{outcomes[at]} — {options['series'][which]['data'][at]['tip']}"


def figures(each: Distribution) -> dict[str, str]:
    """The summary of a series, by heading."""
    if each.is_numeric:
        numbers = {"Deviation": each.deviation, "5%": each.quantile(0.05)}
        numbers |= {"Median": each.quantile(0.5), "95%": each.quantile(0.95)}
        found = {"Mean": mean_text(each, 4)}
        found |= {name: "" if x is None else _number(x) for name, x in numbers.items()}
    elif likeliest := max(each.outcomes, key=lambda x: x.chance, default=None):
        chance = ("about " if each.samples else "") + percent(likeliest.chance)
        found = {"Likeliest": clipped(likeliest.text, 40), "Its chance": chance}
    else:
        found = {}
    return found | ({"Given": given_text(each)} if given_text(each) else {})


def _number(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 1000 else f"{number:.4g}"
