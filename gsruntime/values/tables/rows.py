"""Turning a table's cells into a typed List or Map."""

import json
from functools import cache

from attrs import evolve

from gsruntime.values.collector import collector_paused
from gsruntime.values.containers import new_list, new_map, record_of
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import ANY, MAX_INTEGER, List, Map, Value
from gsruntime.values.limits import Limits, Meter, breach
from gsruntime.values.tables.cells import Cell, Cells, Marked, Row, check_limit, text_of
from gsruntime.values.tables.files import json_cell
from gsruntime.values.tables.header import Header, find_header, plain_name
from gsruntime.values.tables.numbers import DATE_HINT, read_number
from gsruntime.values.text import quoted
from gsruntime.values.types import Layout, Type

_ERRORS = frozenset(("#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#SPILL!"))


def table_value(cells: Cells, target: Type, limits: Limits) -> Value:
    """Gives a List of the rows, or a Map of them by their first column.

    Items that are not records, as in `Map<Integer>`, come from the table's one column of values.
    """
    if target.kind not in (List, Map) or not target.item:
        raise Fault(f"A table cannot be {target.in_words}.", "Use a List or a Map of records.")
    with collector_paused():
        return _Reader(cells, target.item, limits).table(keyed=target.kind is Map)


class _Reader:
    def __init__(self, cells: Cells, item: Type, limits: Limits) -> None:
        self.cells, self.item, self.limits = cells, item, limits
        self.header: Header = find_header(cells, item.layout)
        # The limits on tables bound this work, in place of `steps` and `value_size`.
        self.meter = Meter(evolve(limits, steps=MAX_INTEGER, value_size=MAX_INTEGER))
        self.values_made = 0
        self.default = cache(lambda layout, field: layout.defaults[field]())

    def table(self, *, keyed: bool) -> Value:
        body, layout = self.header.body, self.item.layout
        if not body:
            return new_map(self.meter, {}) if keyed else new_list(self.meter, [])
        used = self.header.used_columns() or [0]
        keys = self.keys(used[0]) if keyed else []
        if layout:
            self.count(len(body) * len(layout.places))
            items = [self.record(row, layout) for row in body]
        else:
            column = self.value_column(used[keyed:])
            items = [self.read(row, column, self.item) for row in body]
        if keyed:
            return new_map(self.meter, dict(zip(keys, items, strict=True)))
        return new_list(self.meter, items)

    def count(self, values: int) -> None:
        self.values_made += values
        check_limit(self.cells.name, self.limits, "table_cells", self.values_made)

    def value_column(self, columns: list[int]) -> int:
        if len(columns) != 1:
            message = f"{self.cells.place()} has {len(columns):,} columns of values, not one."
            raise Fault(message, "Declare a record with a field for each column that you need.")
        heading = self.header.row.at(columns[0])
        if self.item.kind in (int, float) and not any(map(str.isalpha, text_of(heading))):
            if not self.cells.is_json:
                message = f"{self.cells.place(self.header.row)}: The table has no header."
                raise Fault(message, "Add a row of column names above this one.")
        return columns[0]

    def keys(self, column: int) -> list[str]:
        rows: dict[str, Row] = {}
        for row in self.header.body:
            key = self.read(row, column, Type(str))
            if not key:
                message = f"{self.place(row, column)}: This row has no key."
                raise Fault(message, "A Map's keys come from the first column.")
            if key in rows:
                message = (
                    f"The key {quoted(key)} comes twice, first at {self.cells.place(rows[key])}."
                )
                hint = "A Map's keys come from the first column. A List allows repeats."
                raise Fault(f"{self.place(row, column)}: {message}", hint)
            rows[key] = row
        return list(rows)

    def record(self, row: Row, layout: Layout) -> Value:
        fields = []
        for name in layout.places:
            column = self.header.columns.get(name)
            if column is None or (name in layout.defaults and not row.at(column)):
                fields.append(self.default(layout, name))
            else:
                fields.append(self.read(row, column, layout.types[name]))
        return record_of(self.meter, layout, *fields)

    def place(self, row: Row, column: int) -> str:
        return f"{self.cells.place(row)}, column {self.header.title(column)}"

    def read(self, row: Row, column: int, target: Type) -> Value:
        try:
            return self.value(row.at(column), target, 0)
        except Fault as fault:
            fault.message = f"{self.place(row, column)}: {fault.message}"
            raise

    def value(self, cell: Cell, target: Type, depth: int) -> Value:
        kind = target.kind
        if isinstance(cell, Marked):
            if cell.kind == "date":
                raise Fault(
                    f"The spreadsheet turned this into a date or time, {cell.text}.", DATE_HINT
                )
            if cell.kind == "formula":
                hint = "Open the file in a spreadsheet program, recalculate it and save it."
                raise Fault("This formula has no saved value.", hint)
            if cell.kind == "json":
                return self.nested(json.loads(cell.text), target, depth + 1)
        text = text_of(cell)
        if text in _ERRORS:
            raise Fault(f"This cell's formula gives the error {text}.")
        if kind is int or kind is float:
            if not text:
                hint = "Fill it in, or give the field a default, as in Integer cost = 0;"
                raise Fault("This cell is blank, and needs a number.", hint)
            return read_number(cell, kind, self.cells.delimiter)
        if kind is str or kind is ANY:
            return text
        if kind is List and (item := target.item or Type(str)).kind is not List:
            self.count(text.count(","))
            parts = [cell] if isinstance(cell, Marked) else map(str.strip, text.split(","))
            return new_list(self.meter, [self.value(part, item, depth) for part in parts if part])
        raise Fault(f"{quoted(text)} cannot be read as {target.in_words}.")

    def nested(self, data: Value, target: Type, depth: int) -> Value:
        """Reads a list or an object that a JSON table has in place of a cell."""
        if depth > self.limits.value_depth:
            raise breach(self.limits, "value_depth")

        def inner(part: object, kind: Type | None) -> Value:
            if isinstance(part, list | dict):
                return self.nested(part, kind or Type(ANY), depth + 1)
            untyped = {bool: int, int: int, float: float}.get(type(part), str)
            return self.value(json_cell(part), kind or Type(untyped), depth)

        if isinstance(data, list) and target.kind in (List, ANY):
            return new_list(self.meter, [inner(part, target.item) for part in data])
        if isinstance(data, dict) and target.kind in (Map, ANY):
            return new_map(self.meter, {key: inner(x, target.item) for key, x in data.items()})
        if not (isinstance(data, dict) and (layout := target.layout)):
            found = "A list" if isinstance(data, list) else "An object"
            raise Fault(f"{found} cannot be read as {target.in_words}.")
        self.count(len(layout.places))
        given = {plain_name(key): part for key, part in data.items() if part is not None}
        fields = []
        for name in layout.places:
            if plain_name(name) in given:
                fields.append(inner(given[plain_name(name)], layout.types[name]))
            elif name in layout.defaults:
                fields.append(self.default(layout, name))
            else:
                raise Fault(f"The object has no key {quoted(name)}, which {layout.name} needs.")
        return record_of(self.meter, layout, *fields)
