"""What a report is made of. All text here is plain, and the templates escape it.

Positions in bars and charts are percentages, so that they fit any width and their text keeps its
size on a phone.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

# The number of shades on each side of the middle. assets/report.css has a class for each.
_SHADES = 4


class Bar(NamedTuple):
    """A bar from `base` to `end`, with a whisker from `low` to `high`."""

    base: float
    end: float
    low: float
    high: float
    is_faint: bool = False


class Entry(NamedTuple):
    """One cell of a table. It is sorted by `number` if it has one, and otherwise by its text."""

    text: str
    number: float | None = None
    margin: str = ""
    shade: int = 0
    bar: Bar | None = None


class Table(NamedTuple):
    """The first entry of each row is its heading. A grid has a shaded figure in every cell.

    `more` counts the rows that were left out.
    """

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Entry]]
    note: str = ""
    is_grid: bool = False
    more: int = 0
    kind: str = "table"


class Tick(NamedTuple):
    at: float
    text: str


class Patch(NamedTuple):
    """A rectangle in the colour of the legend's entry number `style`."""

    x: float
    y: float
    width: float
    height: float
    style: int = 0


class Chart(NamedTuple):
    """Lines or patches between two axes. Each line is its points, and y is measured downwards."""

    title: str
    across: str
    x_ticks: Sequence[Tick]
    y_ticks: Sequence[Tick]
    lines: Sequence[Sequence[tuple[float, float]]] = ()
    patches: Sequence[Patch] = ()
    legend: Sequence[str] = ()
    note: str = ""
    kind: str = "chart"


class Listing(NamedTuple):
    title: str
    text: str
    note: str = ""
    kind: str = "listing"


Part = Table | Chart | Listing


class Report(NamedTuple):
    """`question` has labelled facts. `findings` and `method` are sentences."""

    heading: str
    subject: str
    question: Sequence[tuple[str, str]]
    findings: Sequence[str]
    parts: Sequence[Part]
    method: Sequence[str]


class Scale:
    """Maps numbers to percentages, so that all those that it was given fit."""

    def __init__(self, numbers: Iterable[float]) -> None:
        given = [*numbers] or [0.0]
        self.low, self.high = min(given), max(given)

    def __call__(self, number: float) -> float:
        if self.low == self.high:
            return 0
        return round(min(100, max(0, 100 * (number - self.low) / (self.high - self.low))), 2)

    def bar(self, base: float, end: float, margin: float = 0, *, is_faint: bool = False) -> Bar:
        return Bar(self(base), self(end), self(end - margin), self(end + margin), is_faint)

    def round_numbers(self, *, whole: bool = False) -> list[float]:
        """Up to six round numbers in the range, for the ticks of an axis."""
        if not (least := (self.high - self.low) / 5):
            return [self.low]
        power = 10.0 ** math.floor(math.log10(least))
        step = max(next(x * power for x in (1, 2, 5, 10) if x * power >= least), whole)
        steps = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [each * step for each in steps]


def shade(difference: float, reach: float) -> int:
    """From -4 to 4: how far a figure is from the middle, where `reach` is as far as any can be."""
    if not reach:
        return 0
    size = min(_SHADES, int(abs(difference) / reach * _SHADES + 0.75))
    return size if difference > 0 else -size


def number_text(number: float, margin: float = 0) -> str:
    """An estimate is rounded at the second digit of its margin."""
    if 0 < margin < math.inf:
        return f"{number:,.{max(0, 1 - math.floor(math.log10(margin)))}f}"
    return f"{number:,.6g}" if abs(number) < 1e6 else f"{number:,.0f}"
