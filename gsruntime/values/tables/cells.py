"""A table's cells as they were saved, before they are checked against any type."""

from typing import Any, Literal, NamedTuple, Self, TypeAlias

from attrs import frozen

from gsruntime.values.errors import Fault
from gsruntime.values.limits import Limits, breach
from gsruntime.values.text import shorten


class Marked(NamedTuple):
    """A cell that the file says more about than its text.

    A `number` has a decimal point and no grouping, whatever the writer's language. A `formula` is
    one with no saved value. `json` is a list or an object inside a JSON table.
    """

    kind: Literal["number", "date", "formula", "json"]
    text: str


# Text has no spaces around it, and a blank cell is "".
Cell: TypeAlias = str | Marked


class Row(NamedTuple):
    """`number` counts from 1. It is a text file's line, a sheet's row or a JSON table's item."""

    number: int
    cells: tuple[Cell, ...]

    def at(self, column: int) -> Cell:
        return self.cells[column] if column < len(self.cells) else ""


@frozen(cache_hash=True)
class Cells:
    """The rows of one table that are not empty. Only CSV and TSV files have a `delimiter`."""

    name: str
    rows: tuple[Row, ...]
    delimiter: str | None = None
    sheet: str | None = None

    @property
    def is_json(self) -> bool:
        return self.name.lower().endswith(".json")

    def place(self, row: Row | None = None) -> str:
        """Where the table or one of its rows is, as an error gives it: `game.xlsx[Cards]:7`."""
        table = f"{self.name}[{shorten(self.sheet)}]" if self.sheet else self.name
        if row is None or not row.number:
            return table
        return f"{table}, item {row.number}" if self.is_json else f"{table}:{row.number}"

    def to_data(self) -> dict[str, Any]:
        rows = [
            [number, *(cell if type(cell) is str else list(cell) for cell in cells)]
            for number, cells in self.rows
        ]
        return {"name": self.name, "rows": rows, "delimiter": self.delimiter, "sheet": self.sheet}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        rows = tuple(
            Row(number, tuple(cell if type(cell) is str else Marked(*cell) for cell in cells))
            for number, *cells in data["rows"]
        )
        return cls(data["name"], rows, data["delimiter"], data["sheet"])


def text_of(cell: Cell) -> str:
    return cell if isinstance(cell, str) else cell.text


def check_limit(name: str, limits: Limits, limit: str, amount: int) -> None:
    if amount > getattr(limits, limit):
        fault = breach(limits, limit)
        raise Fault(f"{name}: {fault.message}", fault.hint, "limit")
