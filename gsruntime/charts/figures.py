"""The figures of a balance study as text, and the aligned lines that hold them."""

import math
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import NamedTuple, Protocol

from rich.text import Text

from gsruntime.charts.notes import can_show, clipped, plain_signs

# Orange below the middle and blue above it, which colour-blind readers can tell apart. These are
# among a terminal's 256 colours, and black text is readable on each.
_BELOW = ("color(223)", "color(215)", "color(208)")
_ABOVE = ("color(153)", "color(117)", "color(75)")
# How far from the middle each shade starts, as a share of the whole way. For a chance, the first
# starts at 45% and 55%.
_SHADE_STARTS = (0.1, 0.3, 0.6)
_BAR = 10
_LONGEST_NAME = 28


class Figure(Protocol):
    @property
    def mean(self) -> float: ...
    @property
    def margin(self) -> float: ...


def chance_text(mean: float, margin: float) -> str:
    """A chance shows as 0% or 100% only if it is exactly that. Otherwise it shows as a bound."""
    if mean in (0, 1) and not margin:
        return f"{mean:.0%}"
    if 0.0005 < mean < 0.9995:
        return f"{mean:.1%}"
    bound = min(0.999, max(0.001, math.ceil(margin * 1000) / 1000))
    return f"<{bound:.1%}" if mean < 0.5 else f">{1 - bound:.1%}"


def slider_range(value: int | float) -> tuple[float, float, float]:
    """The lowest value, highest value and step of a slider that starts at this value."""
    is_float = isinstance(value, float)
    reach = max(2 * abs(value), 1 if is_float else 10)
    step = 10.0 ** (math.floor(math.log10(reach)) - 2) if is_float else 1
    return -reach if value < 0 else 0, reach, step


def full_number(number: int | float) -> str:
    """A number of the script with all its digits, so that it can be copied back."""
    return f"{Decimal(str(number)).normalize():f}"


class Scale(NamedTuple):
    """How one study's figures are written. Colours and bars go `reach` each way from `middle`."""

    is_chance: bool
    places: int
    middle: float
    reach: float

    @classmethod
    def of(cls, figures: Iterable[Figure], *, is_chance: bool) -> "Scale":
        if is_chance:
            return cls(True, 1, 0.5, 0.5)
        found = [figure for figure in figures if math.isfinite(figure.mean)]
        means = [figure.mean for figure in found] or [0.0]
        # A result that can be negative, such as a lead in points, is even at 0.
        middle = 0 if min(means) < 0 < max(means) else math.fsum(means) / len(means)
        margins = [figure.margin for figure in found if 0 < figure.margin < math.inf]
        if margins:
            places = max(0, 1 - math.floor(math.log10(max(margins))))
        elif all(mean == round(mean) for mean in means):
            places = 0
        else:
            places = max(0, 3 - math.floor(math.log10(max(map(abs, means)))))
        return cls(False, places, middle, max(abs(mean - middle) for mean in means) or 1)

    def mean(self, mean: float, margin: float) -> str:
        return chance_text(mean, margin) if self.is_chance else f"{mean:z,.{self.places}f}"

    def change(self, change: float) -> str:
        """A change of a chance is in percentage points."""
        if not change:
            return "0"
        size = change * (100 if self.is_chance else 1)
        return f"{size:+,.{self.places}f}" if round(size, self.places) else f"{size:+.1g}"

    def margin(self, margin: float, change: float = 0) -> str:
        """A margin is rounded up, so that an estimate never looks exact.

        It gets more places if it would otherwise seem to cover a `change` that is beyond it.
        """
        if not math.isfinite(margin):
            return "±?"
        unit, places = 100 if self.is_chance else 1, self.places
        if 0 < margin < abs(change) < 1.5 * 10**-places / unit:
            places = max(places, -math.floor(math.log10(margin * unit)))
        units = math.ceil(round(margin * unit * 10**places, 6))
        return f"±{max(1, units) / 10**places:,.{places}f}" if margin else ""

    def share(self, mean: float) -> float:
        return (mean - self.middle) / self.reach


def shaded(text: str, share: float) -> Text:
    """Text on the colour for a share between -1 and 1."""
    depth = sum(abs(share) >= start for start in _SHADE_STARTS)
    colour = (_ABOVE if share > 0 else _BELOW)[depth - 1]
    return Text(text, f"color(16) on {colour}" if depth else "")


class Display(NamedTuple):
    """The width and encoding of the terminal or pipe."""

    width: int = 80
    encoding: str = "utf-8"

    def text(self, text: str, style: str = "") -> Text:
        return Text(clipped(text, 2000).translate(plain_signs(self.encoding)), style)

    def name(self, name: str) -> Text:
        """A long name loses its middle, since similar names differ most at their ends."""
        most, name = min(_LONGEST_NAME + max(0, self.width - 80) // 4, self.width // 2), str(name)
        if len(name) > most:
            name = f"{name[: most // 2]}…{name[-((most - 1) // 2) :]}"
        return self.text(name)

    def bar(self, share: float) -> Text:
        """A bar that goes left or right from a middle line."""
        block, line = "█│" if can_show(self.encoding, "█│") else "#|"
        size = round(min(1, abs(share)) * _BAR) if math.isfinite(share) else 0
        left, right = (size, 0) if share < 0 else (0, size)
        return Text.assemble(
            ((block * left).rjust(_BAR), _BELOW[-1]),
            line,
            ((block * right).ljust(_BAR), _ABOVE[-1]),
        )

    def table(self, rows: Sequence[Sequence[Text | str]], names: int = 1) -> list[Text]:
        """Aligns the first `names` columns to the left, and the others to the right."""
        cells = [[self.text(x) if isinstance(x, str) else x.copy() for x in row] for row in rows]
        widths = [max(cell.cell_len for cell in column) for column in zip(*cells, strict=True)]
        lines = []
        for row in cells:
            for at, cell in enumerate(row):
                (cell.pad_right if at < names else cell.pad_left)(widths[at] - cell.cell_len)
            lines.append(Text("  ").join(x for x, n in zip(row, widths, strict=True) if n))
            lines[-1].rstrip()
        return lines

    def grid(self, rows: Sequence[Sequence[Text]]) -> list[Text]:
        """A table that is too wide is cut into blocks, and each repeats the first column."""
        first, *widths = (max(x.cell_len for x in column) for column in zip(*rows, strict=True))
        blocks, used = [[0]], first
        for at, width in enumerate(widths, 1):
            if used + 2 + width > self.width and blocks[-1][1:]:
                blocks.append([0])
                used = first
            blocks[-1].append(at)
            used += 2 + width
        tables = (self.table([[row[at] for at in block] for row in rows]) for block in blocks)
        return [line for table in tables for line in (Text(), *table)][1:]
