"""A pass over a workbook's XML, made before calamine reads its values.

Calamine builds a sheet as one full rectangle, and ends the process if memory runs out. A file of
a few kilobytes can claim billions of cells, so the survey adds up the cells and their text first.
It also notes what calamine does not report: percentages, and formulas with no saved value.
"""

import re
from collections.abc import Callable
from xml.parsers import expat
from zipfile import ZipFile

from attrs import Factory, define

from gsruntime.values.errors import Fault
from gsruntime.values.limits import Limits
from gsruntime.values.tables.cells import check_limit
from gsruntime.values.text import did_you_mean, listed, quoted

Attributes = dict[str, str]
Position = tuple[int, int]
_TAGS_PER_CELL = 4
_LITERALS = re.compile(r'"[^"]*"|[\\_*].')


@define
class Notes:
    """What the survey found in one sheet. A position is a row and a column, counted from 0."""

    percentages: set[Position] = Factory(set)
    unsaved: set[Position] = Factory(set)
    # The top cell of each merged range, and how many rows the range has.
    merged: dict[Position, int] = Factory(dict)
    height: int = 0
    width: int = 0


class Survey:
    """`parts` holds the files of the archive that were checked. Calamine gets no others."""

    def __init__(self, archive: ZipFile, name: str, limits: Limits) -> None:
        self.archive, self.name, self.limits = archive, name, limits
        self.paths = {path.lower().replace("\\", "/"): path for path in archive.namelist()}
        self.parts: dict[str, bytes] = {}
        self.notes = Notes()
        self.cells = self.characters = self.tags = 0
        self.row = self.column = 0
        self.text: list[str] = []

    def check(self, limit: str, amount: int) -> None:
        check_limit(self.name, self.limits, limit, amount)

    def keep(self, path: str) -> bytes:
        entry = self.archive.getinfo(self.paths[path.lower()])
        self.check("table_unpacked_bytes", sum(map(len, self.parts.values())) + entry.file_size)
        with self.archive.open(entry) as file:
            self.parts[path] = file.read(entry.file_size)
        return self.parts[path]

    def parse(
        self,
        path: str,
        start: Callable[[str, Attributes], None],
        end: Callable[[str], None] | None = None,
    ) -> None:
        def refuse_entities(*_: object) -> None:
            raise ValueError("it has a DOCTYPE")

        data = self.keep(path)
        self.tags += data.count(b"<") - data.count(b"</")
        self.check("table_cells", self.tags // _TAGS_PER_CELL)
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartDoctypeDeclHandler = refuse_entities
        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.CharacterDataHandler = self.text.append if end else None
        parser.Parse(data, True)

    def elements(self, path: str, *wanted: str) -> list[tuple[str, Attributes]]:
        """The elements of these names, in order, without the prefixes of their namespaces."""
        found = []

        def start(tag: str, attributes: Attributes) -> None:
            if (tag := _local(tag)) in wanted:
                found.append((tag, {_local(key): value for key, value in attributes.items()}))

        self.parse(path, start)
        return found

    def use(self, rows: int, columns: int, characters: int) -> None:
        """Counts a block of equal cells, whose top left is at the current position."""
        notes = self.notes
        height, width = self.row + rows, self.column + columns
        if height > notes.height or width > notes.width:
            self.cells -= notes.height * notes.width
            notes.height, notes.width = max(height, notes.height), max(width, notes.width)
            self.cells += notes.height * notes.width
            self.check("table_cells", self.cells)
        self.characters += rows * columns * characters
        if self.characters > self.limits.table_bytes:
            self.check("table_bytes", self.characters)

    def choose(self, wanted: str | None, names: list[str], hidden: set[str]) -> str:
        if wanted is None:
            return next((name for name in names if name not in hidden), names[0])
        for name in (wanted, *names):
            if name in names and name.strip().casefold() == wanted.strip().casefold():
                return name
        hint = did_you_mean(wanted, names) or f"Its sheets are {listed(names, 'and')}."
        raise Fault(f"{self.name} has no sheet {quoted(wanted)}.", hint)


class XlsxSurvey(Survey):
    def run(self, wanted: str | None) -> tuple[str, Notes]:
        self.keep("_rels/.rels")
        book = self.elements("xl/workbook.xml", "sheet", "calcPr")
        sheets = {each["name"]: each for tag, each in book if tag == "sheet"}
        # A program that cannot calculate saves 0 for each formula, and asks for a recalculation.
        self.uncalculated = any(each.get("fullCalcOnLoad") in ("1", "true") for _, each in book)
        hidden = {name for name in sheets if sheets[name].get("state", "visible") != "visible"}
        sheet = self.choose(wanted, list(sheets), hidden)
        links = self.elements("xl/_rels/workbook.xml.rels", "Relationship")
        target = {link["Id"]: link["Target"] for _, link in links}[sheets[sheet]["id"]]
        self.percent_styles = self.read_styles() if "xl/styles.xml" in self.paths else set()
        self.string_lengths: list[int] = []
        if "xl/sharedstrings.xml" in self.paths:
            self.parse("xl/sharedStrings.xml", self.start_string, self.end_string)
        self.row = self.column = -1
        self.cell: Attributes = {}
        self.has_formula = self.has_value = False
        self.parse("xl/" + target.removeprefix("/").removeprefix("xl/"), self.start, self.end)
        return sheet, self.notes

    def read_styles(self) -> set[str]:
        """The numbers of the cell styles that show a percentage."""
        codes, formats, section = {"9": "0%", "10": "0.00%"}, [], ""
        sections = ("numFmts", "cellStyleXfs", "cellXfs", "dxfs")
        for tag, found in self.elements("xl/styles.xml", "numFmt", "xf", *sections):
            if tag in sections:
                section = tag
            elif (section, tag) == ("numFmts", "numFmt"):
                codes[found["numFmtId"]] = _LITERALS.sub("", found["formatCode"])
            elif section == "cellXfs":
                formats.append(found.get("numFmtId", ""))
        percentages = {number for number, code in codes.items() if "%" in code}
        return {str(at) for at, number in enumerate(formats) if number in percentages}

    def start_string(self, tag: str, attributes: Attributes) -> None:
        if "uniqueCount" in attributes:
            self.check("table_cells", int(attributes["uniqueCount"]))

    def end_string(self, tag: str) -> None:
        if _local(tag) == "si":
            self.string_lengths.append(sum(map(len, self.text)))
            self.text.clear()

    def start(self, tag: str, attributes: Attributes) -> None:
        tag = _local(tag)
        if tag == "c":
            self.cell, self.has_formula, self.has_value = attributes, False, False
            self.column += 1
            if "r" in attributes:
                self.row, self.column = _position(attributes["r"])
        elif tag == "v":
            self.text.clear()
        elif tag == "f":
            self.has_formula = True
        elif tag == "row":
            self.row, self.column = _count(attributes.get("r", self.row + 2)) - 1, -1
        elif tag == "mergeCell":
            corners = [_position(corner) for corner in attributes["ref"].split(":")]
            self.notes.merged[corners[0]] = corners[-1][0] - corners[0][0] + 1

    def end(self, tag: str) -> None:
        tag = _local(tag)
        if tag == "v" or tag == "is":
            text, kind = "".join(self.text), self.cell.get("t")
            self.text.clear()
            # Only a formula that gives text can have saved an empty value.
            self.has_value = bool(text) or kind == "str"
            if self.uncalculated and text in ("", "0"):
                self.has_value = False
            self.use(1, 1, self.string_lengths[int(text or 0)] if kind == "s" else len(text))
            if self.cell.get("s") in self.percent_styles:
                self.notes.percentages.add((self.row, self.column))
        elif tag == "c" and self.has_formula and not self.has_value:
            self.use(1, 1, 0)
            self.notes.unsaved.add((self.row, self.column))


class OdsSurvey(Survey):
    """Calamine loads every sheet of an .ods file, so they all count toward the limits."""

    def run(self, wanted: str | None) -> tuple[str, Notes]:
        self.keep("mimetype")
        self.elements("META-INF/manifest.xml")
        self.sheets: dict[str, Notes] = {}
        self.hidden: set[str] = set()
        self.hidden_styles: set[str | None] = set()
        self.style = ""
        self.cell: Attributes = {}
        self.rows = 1
        self.spaces = 0
        self.has_paragraph = False
        self.parse("content.xml", self.start, self.end)
        sheet = self.choose(wanted, list(self.sheets), self.hidden)
        return sheet, self.sheets[sheet]

    def start(self, tag: str, attributes: Attributes) -> None:
        if tag == "text:p":
            self.has_paragraph = True
        elif tag == "table:table-cell" or tag == "table:covered-table-cell":
            self.cell, self.spaces, self.has_paragraph = attributes, 0, False
            self.text.clear()
        elif tag == "table:table-row":
            self.rows, self.column = _count(attributes.get("table:number-rows-repeated", 1)), 0
        elif tag == "text:s":
            self.spaces += _count(attributes.get("text:c", 1))
            self.check("table_bytes", self.characters + self.spaces)
        elif tag == "table:table" and "table:name" in attributes:
            self.row, self.notes = 0, Notes()
            self.sheets[attributes["table:name"]] = self.notes
            if attributes.get("table:style-name") in self.hidden_styles:
                self.hidden.add(attributes["table:name"])
        elif tag == "style:style":
            self.style = attributes.get("style:name", "")
        elif attributes.get("table:display") == "false":
            self.hidden_styles.add(self.style)

    def end(self, tag: str) -> None:
        if tag == "table:table-row":
            self.row += self.rows
        elif tag == "table:table-cell" or tag == "table:covered-table-cell":
            cell, notes = self.cell, self.notes
            columns = _count(cell.get("table:number-columns-repeated", 1))
            has_value = "office:value-type" in cell or any(key.endswith("value") for key in cell)
            if has_value or "table:formula" in cell:
                length = self.spaces + sum(map(len, self.text))
                for key in ("office:string-value", "office:date-value", "office:time-value"):
                    length += len(cell.get(key, ""))
                self.use(self.rows, columns, length + len(cell.get("table:formula", "")) // 8)
                if cell.get("office:value-type") == "percentage":
                    notes.percentages.update(self.block(columns))
                elif not (has_value or self.has_paragraph):
                    notes.unsaved.update(self.block(columns))
                if "table:number-rows-spanned" in cell:
                    notes.merged[self.row, self.column] = int(cell["table:number-rows-spanned"])
            self.column += columns

    def block(self, columns: int) -> list[Position]:
        return [(self.row + y, self.column + x) for y in range(self.rows) for x in range(columns)]


def _local(name: str) -> str:
    return name.rpartition(":")[2] if ":" in name else name


def _count(text: str | int) -> int:
    if (count := int(text)) < 1:
        raise ValueError(f"it has a count of {count}")
    return count


def _position(reference: str) -> Position:
    """Reads a reference such as `B7`."""
    letters, column = reference.rstrip("0123456789"), 0
    if not (letters.isalpha() and letters.isascii() and len(letters) < 8):
        raise ValueError(f"it has a cell named {quoted(reference)}")
    for letter in letters.upper():
        column = column * 26 + ord(letter) - ord("A") + 1
    return _count(reference[len(letters) :]) - 1, column - 1
