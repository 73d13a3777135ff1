"""The questions of the Best play panel, which run in a worker.

The answers hold only plain values, so that the server need not import the solver to read them.
"""

import io
import time
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from attrs import evolve

from gsruntime import Constant, InputError, ScriptError, printable
from gsruntime.studio.snapshot import Snapshot
from gsruntime.studio.solving import Goal, solved
from gsruntime.studio.workers import QuestionFailed, report

if TYPE_CHECKING:
    from gsruntime import Best
    from gsruntime.report.parts import Part

_MOST_ROWS, _MOST_SQUARES, _MOST_COLOURS = 12, 40_000, 8
_SECONDS_BETWEEN_REPORTS = 0.25


class Setup(NamedTuple):
    """What the controls offer. `goal` has the sides that are being solved for."""

    characters: list[str]
    constants: tuple[Constant, ...]
    goal: Goal


class Value(NamedTuple):
    """`goal` leaves out a side that was only assumed and never has a choice."""

    goal: Goal
    play: str
    value: str
    exactness: str
    choosers: tuple[str, ...]


class Row(NamedTuple):
    """`bar` is where its bar starts and ends, in percent."""

    texts: list[str]
    bar: tuple[float, float] | None
    is_faint: bool


class Section(NamedTuple):
    """A table, or else a rule's `text`."""

    kind: str
    title: str
    headings: list[str]
    rows: list[Row]
    text: str
    note: str


class Grid(NamedTuple):
    """Each cell has indexes into `across`, `up` and `options`. It has none if there are too many.

    `variables` lists, for each prompt, the names that may be axes together.
    """

    title: str
    names: tuple[str, str]
    variables: tuple[tuple[str, ...], ...]
    across: list[str]
    up: list[str]
    options: list[str]
    cells: list[tuple[int, int, int]]


class Details(NamedTuple):
    sections: list[Section]
    grid: Grid | None
    warnings: list[str]


class BestView(NamedTuple):
    """What the Share panel needs to make the files of a view."""

    goal: Goal
    over: tuple[str, ...]
    kinds: tuple[str, ...]


class _Progress:
    def __init__(self) -> None:
        self._last = time.monotonic()

    def __call__(self, share: float) -> None:
        if time.monotonic() - self._last > _SECONDS_BETWEEN_REPORTS:
            self._last = time.monotonic()
            report(float(share))


def best_play(
    snapshot: Snapshot, asked: Goal, over: tuple[str, ...]
) -> Iterator[Setup | Value | Details | float | None]:
    """Yields the setup, the value and the details, or None if the script has no prompts.

    A float is the share of the work limit that has been used.
    """
    from gsruntime.charts.best import exactness_text, play_text, value_text

    runtime, script, _ = snapshot.game()
    names = [each.name for each in snapshot.world().characters()]
    goal = asked.with_sides(names)
    yield Setup(names, runtime.balance.constants(script), goal)
    try:
        best = solved(snapshot, goal, _Progress())
    except InputError as error:
        if not str(error).startswith("The script has no prompts"):
            raise
        yield None
        return
    except ScriptError as error:
        if "too big to solve" not in (problem := error.problem).message:
            raise
        # The size of a game is not the fault of one line, so none is shown.
        raise QuestionFailed(printable(f"{problem.message}\n{problem.hint or ''}")) from None
    if is_assumed := goal != asked:
        high, low = (x if {*x} & {*best.choosers} else () for x in (goal.high, goal.low))
        goal = evolve(goal, high=high, low=low)
    play, value = printable(play_text(best)), value_text(best.value, 9)
    yield Value(goal, play, value, exactness_text(best), best.choosers)
    yield _details(best, over, is_assumed)


def _details(best: "Best", over: tuple[str, ...], is_assumed: bool) -> Details:
    from gsruntime.report import best as parts

    sections: list[Section] = []
    warnings, grid = [], None
    for kind, name, work in (
        ("shares", "the shares of turns", parts.shares),
        ("rule", "the rules", parts.advice),
        ("first", "the first prompt's options", parts.first_choice),
        ("skill", "the values under other answers", parts.comparisons),
    ):
        try:
            sections += (_section(kind, each) for each in work(best))
        except ScriptError as error:
            warnings.append(f"Left out: {name}. {error.problem.message}")
    try:
        grid = _grid(best, over)
        for each in best.warnings:
            if not (is_assumed and each.message.endswith("never has a choice.")):
                place = f"Line {each.span.line}: " if each.span else ""
                warnings.append(f"{place}{each.message} {each.hint or ''}".strip())
    except ScriptError as error:
        warnings.append(f"Left out: the grid or the warnings. {error.problem.message}")
    return Details(sections, grid, [*map(printable, warnings)])


def _section(kind: str, part: "Part") -> Section:
    from gsruntime.report.parts import Listing, Table

    title, note = printable(part.title), printable(part.note)
    if isinstance(part, Listing):
        return Section(kind, title, [], [], printable(part.text), note)
    assert isinstance(part, Table)
    shown = [*part.rows]
    if more := len(shown[_MOST_ROWS:]):
        # The column before the bar of a first choice says how often it is played.
        column = {"shares": 1, "first": 2}.get(kind, 0)
        shown = sorted(shown, key=lambda row: -(row[column].number or 0))[:_MOST_ROWS]
        note += f" The report has {more:,} more rows."
    rows = [
        Row(
            [printable(each.text) for each in row if not each.bar],
            (bar.base, bar.end) if (bar := row[-1].bar) else None,
            bool(bar and bar.is_faint),
        )
        for row in shown
    ]
    return Section(kind, title, [*part.headings], rows, "", note)


def _grid(best: "Best", over: tuple[str, ...]) -> Grid | None:
    if not (variables := best.grid_variables):
        return None
    # The axes may have been chosen for an earlier version of the script.
    grid = best.grid(*(over if any({*over} <= {*each} for each in variables) else ()))
    across, up = (sorted({place[axis] for place in grid.cells}) for axis in (0, 1))
    options = sorted(x for x, _ in Counter(grid.cells.values()).most_common(_MOST_COLOURS))
    columns, rows, numbers = ({x: at for at, x in enumerate(xs)} for xs in (across, up, options))
    cells = [
        (columns[x], rows[y], numbers.get(option, len(options)))
        for (x, y), option in grid.cells.items()
    ]
    options += ["(others)"] * (len({*grid.cells.values()}) > len(options))
    if len(across) * len(up) > _MOST_SQUARES:
        across, up, cells = [], [], []
    return Grid(
        printable(f"The best choice of {grid.to} at {grid.place}"),
        grid.names,
        variables,
        [f"{x:g}" for x in across],
        [f"{y:g}" for y in up],
        [*map(printable, options)],
        cells,
    )


def best_file(snapshot: Snapshot, view: BestView, kind: str, title: str, command: str) -> bytes:
    """The report, the picture or the CSV, as `gsr best` writes it."""
    from gsruntime.charts.best import shares_csv
    from gsruntime.charts.pictures import plot_choices
    from gsruntime.report import html_report

    best = solved(snapshot, view.goal)
    if kind == ".csv":
        return shares_csv(best).encode()
    if kind == ".png":
        plot_choices(best.grid(*view.over), picture := io.BytesIO(), "png", title)
        return picture.getvalue()
    return html_report(best, title=title, question={"Command": command}).encode()
