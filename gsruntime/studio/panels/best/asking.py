"""The questions of the Best play panel, which run in a worker.

The answers hold only plain values, so that the server need not import the solver to read them.
"""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from attrs import evolve

from gsruntime import Constant, InputError, ScriptError, printable
from gsruntime.charts.best import exactness_text, play_text, value_text
from gsruntime.report.best import best_parts, unless_too_big
from gsruntime.report.parts import Part
from gsruntime.studio.answering import QuestionFailed, progress_reporter
from gsruntime.studio.snapshot import Snapshot
from gsruntime.studio.solving import Goal, solved

if TYPE_CHECKING:
    from gsruntime import Best

_MOST_ROWS, _MOST_SQUARES, _MOST_COLOURS = 12, 40_000, 8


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
    sections: list[tuple[str, Part]]
    grid: Grid | None
    warnings: list[str]


class BestView(NamedTuple):
    """What the Share panel needs to make the files of a view."""

    goal: Goal
    over: tuple[str, ...]
    kinds: tuple[str, ...]


def best_play(
    snapshot: Snapshot, asked: Goal, over: tuple[str, ...]
) -> Iterator[Setup | Value | Details | float | None]:
    """Yields the setup, the value and the details, or None if the script has no prompts.

    A float is the share of the work limit that has been used.
    """
    runtime, script, _ = snapshot.game()
    names = [each.name for each in snapshot.world().characters()]
    goal = asked.with_sides(names)
    yield Setup(names, runtime.balance.constants(script), goal)
    try:
        best = solved(snapshot, goal, progress_reporter())
    except InputError as error:
        if error.code != "no prompts":
            raise
        yield None
        return
    except ScriptError as error:
        if (problem := error.problem).code not in ("too big", "unseen facts"):
            raise
        # The size of a game is not the fault of one line, so none is shown.
        message = printable(f"{problem.message}\n{problem.hint}")
        raise QuestionFailed(message, code=problem.code) from None
    if is_assumed := goal != asked:
        high, low = (x if {*x} & {*best.choosers} else () for x in (goal.high, goal.low))
        goal = evolve(goal, high=high, low=low)
    play, value = printable(play_text(best)), value_text(best.value, 9)
    yield Value(goal, play, value, exactness_text(best), best.choosers)
    yield _details(best, over, is_assumed)


def _details(best: "Best", over: tuple[str, ...], is_assumed: bool) -> Details:
    warnings, grid = list[str](), None
    kinds = "shares", "rule", "first", "skill"
    sections = [*best_parts(best, kinds, warnings.append, _MOST_ROWS)]
    with unless_too_big("the grid or the warnings", warnings.append):
        grid = _grid(best, over)
        for each in best.warnings:
            if not (is_assumed and each.code == "no choice"):
                place = f"Line {each.span.line}: " if each.span else ""
                warnings.append(f"{place}{each.message} {each.hint or ''}".strip())
    return Details(sections, grid, [*map(printable, warnings)])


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
