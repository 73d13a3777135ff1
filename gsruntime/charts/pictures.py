"""Pictures, drawn by matplotlib, which is loaded only when one is asked for."""

import math
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from gsruntime import Distribution, InputError
from gsruntime.charts.notes import clipped, headlines, mean_margin, mean_text, notes_of
from gsruntime.charts.summary import Cell, by_name, by_question, distinct, varied
from gsruntime.charts.text import Row, at_least_rows, is_numeric, number_of, rows_of, shown_rows

if TYPE_CHECKING:
    from gsruntime import ChoiceGrid

File = Path | IO[bytes]

_MOST_MARKERS, _MOST_WRITTEN_CELLS, _MOST_TICKS, _MOST_PANELS = 80, 150, 20, 12
_MOST_COLOURS, _MOST_SQUARES = 19, 1_000_000


def require_matplotlib() -> None:
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        raise InputError('Plots need the plot extra: pip install ".[plot]"') from None


def picture_kind(file: Path) -> str:
    """svg or png. Refuses a picture that could not be drawn, before any work is spent on it."""
    if file.suffix.lower() not in (".svg", ".png"):
        raise InputError(f"--plot draws .svg or .png files, not {file}.")
    require_matplotlib()
    return file.suffix[1:].lower()


@contextmanager
def drawing(file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {file}: {error.strerror}.") from None


@contextmanager
def _figure(
    series: Sequence[Distribution], file: File, kind: str, title: str, rows: int
) -> Iterator[Any]:
    """Gives a figure to draw on. When the block ends, it adds the notes and saves the file."""
    require_matplotlib()
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context({"text.parse_math": False, "svg.fonttype": "none"}):
        figure = Figure(figsize=(11, 0.8 + 4 * rows), layout="constrained")
        yield figure
        figure.suptitle(clipped(title, 80))
        notes = [line for each in headlines(series) for line in textwrap.wrap(each, 140)]
        notes += [clipped(note, 140) for note in notes_of(series)[-4:]]
        figure.supxlabel("\n".join(notes), fontsize="small")
        figure.savefig(file, format=kind)


def _dashes(at: int) -> str:
    """Returns a line style. The ten colours repeat, so each further ten get other dashes."""
    return ["-", "--", ":", "-."][at // 10 % 4]


def _whole_ticks(axes: Any, numbers: Sequence[object]) -> None:
    if all(type(number) is int for number in numbers):
        axes.xaxis.get_major_locator().set_params(integer=True)


def _normal(axes: Any, rows: Sequence[Row], at: int, count: int) -> Any:
    """Draws each outcome's chance: a line for consecutive whole numbers, or else stems."""
    numbers, heights = [number_of(row) for row in rows], [100 * row.chances[at] for row in rows]
    _whole_ticks(axes, numbers)
    style = {"color": f"C{at % 10}", "linestyle": _dashes(at)}
    is_a_run = all(type(x) is int for x in numbers) and numbers[-1] - numbers[0] == len(rows) - 1
    if is_a_run and len(rows) > 2:
        return axes.plot(numbers, heights, marker="." * (len(rows) < _MOST_MARKERS), **style)[0]
    possible = [(x, height) for x, height in zip(numbers, heights, strict=True) if height]
    numbers, heights = [x for x, _ in possible], [height for _, height in possible]
    axes.plot(numbers, heights, ".", color=style["color"])
    return axes.vlines(numbers, 0, heights, alpha=1 if count == 1 else 0.5, **style)


def _steps(axes: Any, rows: Sequence[Row], at: int) -> None:
    """Draws the chance of at least each value, which is level between one outcome and the next."""
    numbers = [number_of(row) for row in rows]
    _whole_ticks(axes, numbers)
    axes.plot(
        numbers,
        [100 * row.chances[at] for row in rows],
        drawstyle="steps-pre",
        marker="." * (len(rows) < _MOST_MARKERS),
        linestyle=_dashes(at),
    )


def _bars(axes: Any, series: Sequence[Distribution]) -> list[Any]:
    rows, count = shown_rows(series, False, 25), len(series)
    axes.set_xticks(range(len(rows)), [clipped(x.text, 20) for x in rows], rotation=30, ha="right")
    return [
        axes.bar(
            [place + 0.8 * ((at + 0.5) / count - 0.5) for place in range(len(rows))],
            [100 * row.chances[at] for row in rows],
            0.8 / count,
        )
        for at in range(count)
    ]


def _legend(axes: Any, drawn: Sequence[Any], labels: Sequence[str]) -> None:
    columns = math.ceil(len(labels) / 16)
    axes.legend(drawn, labels, loc="center left", bbox_to_anchor=(1, 0.5), ncols=columns)


def _views(figure: Any, series: Sequence[Distribution]) -> None:
    rows = rows_of(series)
    if rows and is_numeric(series):
        views, above = figure.subplots(1, 2), at_least_rows(rows, series)
        drawn = [_normal(views[0], rows, at, len(series)) for at in range(len(series))]
        for at in range(len(series)):
            _steps(views[1], above, at)
    else:
        views = [figure.subplots()]
        drawn = _bars(views[0], series)
    for axes, name in zip(views, ("Normal", "At least"), strict=False):
        axes.set(title=name, ylabel="Chance (%)", ylim=(0, None))
        axes.grid(alpha=0.3)
    means = ["" if each.mean is None else f" (mean {mean_text(each, 4)})" for each in series]
    labels = [clipped(each.label or "result", 40) for each in series]
    _legend(views[-1], drawn, [label + mean for label, mean in zip(labels, means, strict=True)])


def plot(
    series: Sequence[Distribution], file: Path | IO[bytes], kind: str, title: str = ""
) -> None:
    """Draw each outcome's chance, and the chance of at least that outcome. `kind` is svg or png."""
    questions = distinct(each.question for each in series)
    groups = [[each for each in series if each.question == asked] for asked in questions]
    with _figure(series, file, kind, title, len(groups)) as figure:
        parts = figure.subfigures(len(groups), squeeze=False)[:, 0]
        for part, group in zip(parts, groups, strict=True):
            _views(part, group)


def _mean(cell: Cell) -> float:
    return math.nan if cell.odds.mean is None else float(cell.odds.mean)


def _mean_lines(axes: Any, cells: Sequence[Cell], along: str | None, aim: float | None) -> None:
    """Draws the means along a swept value, or by series. The tries of a search are left as dots."""
    groups = by_name(cells) if along else {"": list(cells)}
    values = distinct(cell.swept[along] if along else cell.name for cell in cells)
    are_names = any(isinstance(value, str) for value in values)
    drawn = []
    for at, group in enumerate(groups.values()):
        swept = [cell.swept[along] if along else cell.name for cell in group]
        places = [values.index(value) for value in swept] if are_names else swept
        margins = [mean_margin(cell.odds) for cell in group]
        xs, means, errors = zip(
            *sorted(zip(places, map(_mean, group), margins, strict=True)), strict=True
        )
        style = {"linestyle": "" if are_names or aim is not None else _dashes(at), "capsize": 3}
        marker = "o" * (len(group) < _MOST_MARKERS)
        drawn.append(
            axes.errorbar(xs, means, errors if any(errors) else None, marker=marker, **style)
        )
    if are_names:
        names = [clipped(str(value), 20) for value in values]
        axes.set_xticks(range(len(values)), names, rotation=30, ha="right")
    else:
        _whole_ticks(axes, values)
    if aim is not None:
        axes.axhline(aim, color="grey", linestyle="--")
    mean = f"Mean of {cells[0].odds.question or 'the result'}"
    axes.set(xlabel=clipped(along or "", 60), ylabel=clipped(mean, 45))
    axes.grid(alpha=0.3)
    if len(groups) > 1:
        _legend(axes, drawn, [clipped(name, 40) for name in groups])


def _heat_map(axes: Any, cells: Sequence[Cell], down: str, across: str) -> None:
    rows, columns = (distinct(cell.swept[name] for cell in cells) for name in (down, across))
    means = {(cell.swept[down], cell.swept[across]): _mean(cell) for cell in cells}
    grid = [[means.get((row, column), math.nan) for column in columns] for row in rows]
    image = axes.imshow(grid, aspect="auto", interpolation="nearest")
    for axis, values in ((axes.yaxis, rows), (axes.xaxis, columns)):
        shown = range(0, len(values), math.ceil(len(values) / _MOST_TICKS))
        axis.set_ticks(shown, [clipped(str(values[at]), 12) for at in shown])
    if len(cells) <= _MOST_WRITTEN_CELLS and len(columns) <= 15 and len(rows) <= _MOST_TICKS:
        for (row, column), mean in means.items():
            if not math.isnan(mean):
                colour = "black" if image.norm(mean) > 0.5 else "white"
                place = columns.index(column), rows.index(row)
                axes.text(*place, f"{mean:.3g}", ha="center", va="center", color=colour)
    axes.set(title=clipped(cells[0].name, 80), xlabel=clipped(across, 60), ylabel=clipped(down, 45))
    label = clipped(f"Mean of {cells[0].odds.question or 'the result'}", 45)
    axes.figure.colorbar(image, ax=axes, label=label)


def plot_means(
    cells: Sequence[Cell], file: File, kind: str, title: str = "", aim: float | None = None
) -> None:
    """The mean against one swept value, or a heat map against two."""
    names, series = varied(cells), [cell.odds for cell in cells]
    if not is_numeric(series):
        raise InputError("A plot of means needs outcomes that are numbers. Choose some with --of.")
    panels = list(by_name(cells).values()) if len(names) == 2 else by_question(cells)
    if len(names) > 2 or len(panels) > _MOST_PANELS:
        raise InputError(f"A plot of means shows up to two sweeps, in up to {_MOST_PANELS} panels.")
    with _figure(series, file, kind, title, len(panels)) as figure:
        views = figure.subplots(len(panels), squeeze=False)[:, 0]
        for axes, panel in zip(views, panels, strict=True):
            if len(names) == 2:
                _heat_map(axes, panel, *names)
            else:
                _mean_lines(axes, panel, names[0] if names else None, aim)


def plot_choices(grid: "ChoiceGrid", file: File, kind: str, title: str = "") -> None:
    """A square for each pair of values, in the colour of its option. The rarest share one."""
    across, up = (sorted({place[axis] for place in grid.cells}) for axis in (0, 1))
    if len(across) * len(up) > _MOST_SQUARES:
        raise InputError("Those variables have too many values to draw. Choose others with --over.")
    common = dict(Counter(grid.cells.values()).most_common(_MOST_COLOURS))
    options = [x for x in dict.fromkeys(grid.cells[at] for at in sorted(grid.cells)) if x in common]
    numbers = {option: at for at, option in enumerate(options)}
    rows = [
        [
            numbers.get(grid.cells[x, y], len(options)) if (x, y) in grid.cells else math.nan
            for x in across
        ]
        for y in up
    ]
    labels = [clipped(x, 40) for x in options] + ["(others)"] * (
        len({*grid.cells.values()}) > len(options)
    )
    with _figure((), file, kind, title, 1) as figure:
        from matplotlib import colormaps
        from matplotlib.colors import ListedColormap
        from matplotlib.patches import Patch

        colours = [colormaps["tab20"](2 * at % 20 + at // 10) for at in range(len(labels))]
        axes, scale = figure.subplots(), {"vmin": -0.5, "vmax": len(labels) - 0.5}
        style = {"origin": "lower", "aspect": "auto", "interpolation": "nearest"}
        axes.imshow(rows, ListedColormap(colours), **scale, **style)
        for axis, values, name in zip(
            (axes.xaxis, axes.yaxis), (across, up), grid.names, strict=True
        ):
            shown = range(0, len(values) if name else 0, math.ceil(len(values) / _MOST_TICKS))
            axis.set_ticks(shown, [f"{values[at]:g}" for at in shown])
            axis.set_label_text(clipped(name, 45))
        axes.set_title(clipped(f"The commonest best choice of {grid.to} at {grid.place}", 90))
        _legend(axes, [Patch(color=colour) for colour in colours], labels)
