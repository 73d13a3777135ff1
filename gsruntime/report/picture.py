"""A balance study as a picture: its report's first bars, beside its first heat map."""

import math
import textwrap
from typing import Any

from gsruntime import Study
from gsruntime.charts.notes import clipped
from gsruntime.charts.pictures import File, require_matplotlib
from gsruntime.charts.studies import method_text
from gsruntime.report.parts import Table
from gsruntime.report.studies import study_report

_MOST_BARS, _MOST_WRITTEN, _MOST_TICKS = 40, 12, 40
_ABOVE, _BELOW = "#2f7ec2", "#e08420"


def plot_study(study: Study, file: File, kind: str, title: str = "") -> None:
    """`kind` is svg or png."""
    require_matplotlib()
    import matplotlib
    from matplotlib.figure import Figure

    report = study_report(study)
    tables = [part for part in report.parts if isinstance(part, Table)]
    bars = next(table for table in tables if not table.is_grid)
    grids = [table for table in tables if table.is_grid][:1]
    height = max(5, 1.8 + 0.25 * min(len(bars.rows), _MOST_BARS))
    with matplotlib.rc_context({"text.parse_math": False, "svg.fonttype": "none"}):
        figure = Figure(figsize=(8 + 6 * len(grids), height), layout="constrained")
        *left, right = figure.subplots(1, 1 + len(grids), squeeze=False)[0]
        for axes, grid in zip(left, grids, strict=True):
            _heat_map(axes, grid)
        _bars(right, bars)
        figure.suptitle(clipped(f"{title or report.subject}: {report.heading}", 80))
        notes = [clipped(report.findings[0], 240), method_text(study)]
        lines = [line for note in notes for line in textwrap.wrap(note, 120)]
        figure.supxlabel("\n".join(lines), fontsize="small")
        figure.savefig(file, format=kind)


def _heat_map(axes: Any, table: Table) -> None:
    from matplotlib.colors import LinearSegmentedColormap

    colours = LinearSegmentedColormap.from_list("balance", [_BELOW, "#f5f6f8", _ABOVE])
    shades = [[entry.shade for entry in row[1:]] for row in table.rows]
    axes.imshow(shades, cmap=colours, vmin=-6, vmax=6, aspect="auto", interpolation="nearest")
    rows, columns = [row[0].text for row in table.rows], table.headings[1:]
    for axis, names, style in (
        (axes.yaxis, rows, {}),
        (axes.xaxis, columns, {"rotation": 40, "ha": "right"}),
    ):
        shown = range(0, len(names), math.ceil(len(names) / _MOST_TICKS))
        axis.set_ticks(shown, [clipped(names[at], 16) for at in shown], **style)
    if max(len(rows), len(columns)) <= _MOST_WRITTEN:
        for down, row in enumerate(table.rows):
            for across, entry in enumerate(row[1:]):
                axes.text(across, down, entry.text, ha="center", va="center", fontsize="small")
    axes.set_title(table.title)


def _bars(axes: Any, table: Table) -> None:
    rows, figures = table.rows[:_MOST_BARS], []
    for at, (_, *entries, last) in enumerate(rows):
        figures.append("   ".join(f"{x.text} {x.margin}".strip() for x in entries))
        if bar := last.bar:
            colour = _BELOW if bar.end < bar.base else _ABOVE
            style = {"color": colour, "edgecolor": colour, "fill": not bar.is_faint}
            axes.barh(at, bar.end - bar.base, left=bar.base, height=0.6, **style)
            axes.plot([bar.low, bar.high], [at, at], color="black")
            axes.axvline(bar.base, color="grey", linewidth=0.8)
    axes.set(xticks=[], xlim=(-2, 102), ylim=(len(rows) - 0.5, -0.5))
    axes.set_yticks(range(len(rows)), [clipped(row[0].text, 30) for row in rows])
    axes.secondary_yaxis("right").set_ticks(range(len(rows)), figures)
    cut = f" (the first {_MOST_BARS})" * (len(table.rows) > _MOST_BARS)
    axes.set_title(table.title + cut)
    axes.set_xlabel(f"On the right: {' · '.join(table.headings[1:-1])}", fontsize="small")
