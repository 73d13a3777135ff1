"""Draws the tables, the rules and the grid of choices of the Best play panel."""

from collections.abc import Callable
from typing import Any

from nicegui import ui

from gsruntime import printable
from gsruntime.report.parts import Listing, Part, Table
from gsruntime.studio.panels.best.asking import Grid
from gsruntime.studio.panels.odds.chart import colour

# The tooltip is an element whose text is set, so nothing in it can be read as HTML.
_TOOLTIP = """x => Object.assign(document.createElement("div"), {textContent: x.value[3]})"""
_MOST_OUTLINED = 900


def show_section(kind: str, part: Part) -> None:
    notes = part.note.splitlines()
    with ui.element().classes("best-section").props(f"data-kind={kind}"):
        ui.label(printable(part.title)).classes("best-title").props("role=heading aria-level=2")
        if isinstance(part, Listing):
            ui.label(printable(part.text).replace("; ", ";\n")).classes("best-rule")
        elif isinstance(part, Table):
            _show_table(part)
            notes += [f"The report has {part.more:,} more rows."] * bool(part.more)
        if notes:
            ui.label(printable(" ".join(notes))).classes("best-note")


def _show_table(table: Table) -> None:
    with ui.element("table").classes("best-table"):
        with ui.element("tr"):
            for heading in table.headings:
                with ui.element("th"):
                    ui.label(heading)
        for row in table.rows:
            with ui.element("tr"):
                for entry in row:
                    with ui.element("td").classes("best-bar" * bool(entry.bar)):
                        if bar := entry.bar:
                            start, end = sorted((bar.base, bar.end))
                            style = f"margin-left: {start}%; width: {end - start}%"
                            ui.element().classes("is-faint" * bar.is_faint).style(style)
                        else:
                            ui.label(printable(entry.text))


def show_grid(grid: Grid, is_dark: bool, choose: Callable[[tuple[str, ...]], object]) -> None:
    """`choose` is called with the names of the axes that the user asks for."""

    def changed(axis: int, name: str) -> None:
        other = grid.names[axis if name == grid.names[1 - axis] else 1 - axis]
        if any({name, other} <= {*each} for each in grid.variables):
            choose((other, name) if axis else (name, other))
        else:
            choose((name,))

    names = [*dict.fromkeys(name for each in grid.variables for name in each)]
    with ui.element().classes("best-section").props("data-kind=grid"):
        ui.label(grid.title).classes("best-title").props("role=heading aria-level=2")
        with ui.element().classes("toolbar"):
            with ui.element().classes("best-legend grow"):
                for at, option in enumerate(grid.options):
                    ui.label(option).style(f"--series: {colour(at, is_dark)}")
            for axis, label in enumerate(("Across", "Up") if names[1:] else ()):
                if grid.names[axis]:
                    menu = ui.select(names, label=label, value=grid.names[axis])
                    menu.on_value_change(lambda x, axis=axis: changed(axis, x.value))
                    menu.classes("best-axis")
        if not grid.cells:
            ui.label("Those variables have too many values to draw.").classes("best-note")
            return
        chart = ui.echart(_options(grid, is_dark)).classes("best-grid")
        chart.classes("" if grid.names[1] else "is-strip").props("role=img")
        chart.props["aria-label"] = "Grid of choices over " + " and ".join(filter(None, grid.names))
        note = "Where other variables matter too, a square has the option that is most often best."
        ui.label(note).classes("best-note")


def _options(grid: Grid, is_dark: bool) -> dict[str, Any]:
    quiet, paper, ink = (
        ("#9da8b5", "#15191e", "#e4e8ed") if is_dark else ("#56606c", "#ffffff", "#1d232b")
    )

    def axis(name: str, values: list[str]) -> dict[str, Any]:
        return {
            "type": "category",
            "show": bool(name),
            "data": values,
            "name": name,
            "nameLocation": "middle",
            "nameGap": 28,
            "nameTextStyle": {"color": ink},
            "axisLine": {"show": False},
            "axisTick": {"show": False},
            "axisLabel": {"color": quiet},
        }

    def tip(x: int, y: int, option: int) -> str:
        place = zip(grid.names, (grid.across[x], grid.up[y]), strict=True)
        return ", ".join(f"{name} = {at}" for name, at in place if name) + (
            f": {grid.options[option]}"
        )

    return {
        "animation": False,
        "grid": {"left": 48 if grid.names[1] else 4, "right": 4, "top": 4, "bottom": 44},
        "xAxis": axis(grid.names[0], grid.across),
        "yAxis": axis(grid.names[1], grid.up),
        "tooltip": {
            "confine": True,
            "backgroundColor": paper,
            "textStyle": {"color": ink, "fontSize": 12},
            ":formatter": _TOOLTIP,
        },
        "visualMap": {
            "show": False,
            "type": "piecewise",
            "dimension": 2,
            "pieces": [{"value": x, "color": colour(x, is_dark)} for x in range(len(grid.options))],
        },
        "series": {
            "type": "heatmap",
            "progressive": 0,
            "itemStyle": {
                "borderColor": paper,
                "borderWidth": int(len(grid.across) * len(grid.up) <= _MOST_OUTLINED),
            },
            "data": [[*cell, tip(*cell)] for cell in grid.cells],
        },
    }
