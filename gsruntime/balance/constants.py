"""Reads a script's constants, to find the values of `each` and the numbers that `vary` names.

A pattern is a setting's name, such as `UNITS.Knight.hp`, in which `*` stands for any part of one
word. A pattern that ends at a record, Map or List names all the numbers inside it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from gsruntime.balance.results import Constant, Stat, TableCell
from gsruntime.balance.sweeps import MOST_CELLS, listed_values
from gsruntime.language.check.settings import parts_of
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import expressions_in, statements_in
from gsruntime.language.loading.finder import FileStamp
from gsruntime.language.loading.programs import LoadedProgram
from gsruntime.odds.rewrites import reached
from gsruntime.values.errors import InputError
from gsruntime.values.kinds import NUMBERS, Container, List, Map, Value
from gsruntime.values.plain import to_python
from gsruntime.values.tables.header import Header, find_header
from gsruntime.values.text import did_you_mean, listed, printable, quoted
from gsruntime.values.types import type_of
from gsruntime.world.keys import key_text

# A constant's name, and then the keys that lead to a part of it.
_Path = tuple[str, ...]
_DICE_AND_BONUS = re.compile(r"([0-9]*[dD][0-9]+(?:\+[0-9]*[dD][0-9]+)*)([-+][0-9]{1,9})?")


def numbers_in(value: Value, path: _Path = ()) -> Iterator[tuple[_Path, int | float]]:
    """Each number inside a value, with the keys that lead to it added to `path`."""
    if type(value) in NUMBERS:
        yield path, value
    for key, part in parts_of(value).items():
        yield from numbers_in(part, (*path, key))


def _dice_in(value: Value, path: _Path) -> Iterator[tuple[_Path, str, int]]:
    """Each text such as `2d6+1` inside a value, as its path, its dice and its bonus."""
    if type(value) is str and (found := _DICE_AND_BONUS.fullmatch(value.replace(" ", ""))):
        yield path, found[1], int(found[2] or 0)
    for key, part in parts_of(value).items():
        yield from _dice_in(part, (*path, key))


def _matches(
    path: _Path, parts: dict[str, Value], words: list[str], dead_ends: list[str]
) -> Iterator[tuple[_Path, Value]]:
    """The parts that the words lead to. `dead_ends` gains a sentence for each way that fails."""
    word = re.compile(".*".join(map(re.escape, re.split(r"\*+", words[0]))), re.DOTALL)
    # A key may have dots of its own, and so take several words.
    found = [(key, 1) for key in parts if word.fullmatch(key)] if "*" in words[0] else []
    whole_keys = ((".".join(words[:at]), at) for at in range(len(words), 0, -1))
    found = [(key, at) for key, at in whole_keys if key in parts][:1] or found
    if not found:
        hint = did_you_mean(words[0], parts) or f"It has {listed(parts or ['none'], 'and')}."
        lacks = f"{'.'.join(path)} has no" if path else "The script has no constant"
        dead_ends.append(f"{lacks} {quoted(words[0])}. {hint}")
    for key, length in found:
        if rest := words[length:]:
            yield from _matches((*path, key), parts_of(parts[key]), rest, dead_ends)
        else:
            yield (*path, key), parts[key]


class Constants:
    """The constants of a loaded script, and the top-level variables that start as literals."""

    def __init__(self, loaded: LoadedProgram) -> None:
        self._loaded, program = loaded, loaded.program
        self._values: dict[str, Value] = {}
        for statement in program.main.body:
            if isinstance(statement, t.Assign) and isinstance(statement.operands[0], t.Literal):
                for target in statement.targets:
                    if program.variables.get(target.name) is target:
                        self._values.setdefault(target.name, statement.operands[0].value)
        for name, (value, source, _) in program.named.items():
            if source is not loaded.request.source and source.name.startswith("stdlib/"):
                continue
            if isinstance(value, t.Constant):
                self._values[name] = loaded.constants[value.function]
            elif isinstance(value, t.Literal):
                self._values[name] = value.value
        self._header = cache(self._find_header)

    def values_of(self, setting: str, given: str | Iterable[object]) -> tuple[str, ...]:
        """The texts of the values that one entry of `each` stands for."""
        if isinstance(given, str):
            given = self._named_values(setting, given.strip())
        texts: dict[str, None] = {}
        for value in given:
            texts[key_text(value)] = None
            if len(texts) > MOST_CELLS:
                raise InputError(f"{setting} would take more than {MOST_CELLS:,} values.")
        if not texts:
            raise InputError(f"{setting} has no values to try.")
        return tuple(texts)

    def _named_values(self, setting: str, text: str) -> Iterable[object]:
        dead_ends: list[str] = []
        found = [value for _, value in _matches((), self._values, text.split("."), dead_ends)]
        if len(found) == 1 and isinstance(found[0], Map):
            return list(found[0].items)
        if len(found) == 1 and isinstance(found[0], List):
            return map(to_python, found[0].items)
        values = listed_values(setting, text)
        # One word is far more often a misspelt constant than a list of one value.
        if values != [text] or not re.match(r"[^\W\d]", text):
            return [value for value in values if value != ""]
        problem = f"{text} is {type_of(found[0]).in_words}." if found else dead_ends[0]
        raise InputError(
            printable(
                f"Cannot try each {setting}. {problem} Name a Map or List constant, or give "
                "values such as 1..5 or Knight,Rogue."
            )
        )

    def has(self, pattern: str) -> bool:
        return any(_matches((), self._values, pattern.strip().split("."), []))

    def dice(self, pattern: str) -> list[tuple[_Path, str, int]]:
        """The texts of plain dice that a pattern names, each as its path, dice and bonus."""
        matched = _matches((), self._values, pattern.strip().split("."), [])
        return [each for start, whole in matched for each in _dice_in(whole, start)]

    def stats(self, pattern: str) -> dict[_Path, Stat]:
        """The numbers that a pattern names, by their paths."""
        dead_ends: list[str] = []
        matched = list(_matches((), self._values, pattern.strip().split("."), dead_ends))
        found = {
            path: Stat(".".join(path), value, self._cell(path))
            for start, whole in matched
            for path, value in numbers_in(whole, start)
        }
        if found or pattern == "*":
            return found
        if not matched:
            raise InputError(printable(f"Cannot vary {pattern}. {dead_ends[0]}"))
        path, value = matched[0]
        problem = "holds no numbers" if isinstance(value, Container) else "is not a number"
        raise InputError(printable(f"Cannot vary {pattern}. {'.'.join(path)} {problem}."))

    def simple(self) -> Iterator[Constant]:
        """The constants that are one number or one text."""
        for name, value in self._values.items():
            if name in self._loaded.program.named and type(value) in (*NUMBERS, str):
                options = self._options(name) if type(value) is str else ()
                yield Constant(name, value, options, self._is_switch(name))

    def sides(self) -> dict[str, str]:
        """Each text constant that names a key of a Map constant, and the name of that Map.

        If several Maps have the key, one that the script indexes with the constant comes first.
        """
        program = self._loaded.program
        names = {
            x.function: name for name, (x, *_) in program.named.items() if type(x) is t.Constant
        }
        functions = *reached(program.main), *program.constants
        operands = (x for f in functions for each in statements_in(f.body) for x in each.operands)
        indexed = {
            (names.get(whole.function), x.operands[1].span.text)
            for x in expressions_in(operands)
            if isinstance(x, t.Index) and isinstance(whole := x.operands[0], t.Constant)
        }
        maps = {k: x for k, x in self._values.items() if isinstance(x, Map) and len(x.items) > 1}
        found = {}
        for name, key in self._values.items():
            if name in program.named and type(key) is str:
                having = [table for table in maps if key in maps[table].items]
                tables = [x for x in having if (x, name) in indexed]
                tables += (x for x in having if any(numbers_in(maps[x])))
                if tables:
                    found[name] = tables[0]
        # Two sides from one table are the likeliest pair.
        commonest = Counter(found.values()).most_common()
        return {name: table for table, _ in commonest for name in found if found[name] == table}

    def absent_units(self) -> tuple[str, ...]:
        """How the settings start, as in `UNITS.Mage.`, for each unit that no side names."""
        sides = self.sides()
        named = {(table, self._values[side]) for side, table in sides.items()}
        units = {(table, key) for table in sides.values() for key in self._values[table].items}
        return tuple(f"{table}.{key}." for table, key in units - named)

    def _is_switch(self, name: str) -> bool:
        """The language has no Boolean type, so this goes by how the constant is written."""
        word = re.escape(name.rpartition(".")[2])
        declaration = rf"^\s*const\s+Integer\s+{word}\s*=\s*(true|false)\s*;"
        return bool(re.search(declaration, self._loaded.program.named[name].source.text, re.M))

    def _options(self, name: str) -> tuple[str, ...]:
        """The keys or items of the first constant that has this text, or else the texts that the
        script compares it with.
        """
        text = self._values[name]
        for whole in self._values.values():
            if isinstance(whole, Map | List) and all(type(x) is str for x in whole.items):
                if text in whole.items:
                    return tuple(dict.fromkeys(whole.items))
        comparison = rf'\b{re.escape(name)}\s*[=!]=\s*"([^"\\]*)"'
        compared = re.findall(comparison, self._loaded.request.source.text, re.IGNORECASE)
        return tuple(dict.fromkeys([*compared, text])) if compared else ()

    def _find_header(self, constant: str) -> tuple[Header, dict[str, int], Path | None]:
        """A table's header, the index of each key's row, and the table's file."""
        value, source, table = self._loaded.program.named[constant]
        assert table and value.type.item
        places = {key: at for at, key in enumerate(parts_of(self._values[constant]))}
        stamps = (x for x in self._loaded.stamps if isinstance(x, FileStamp) and x.signature)
        files = [
            path for x in stamps if (path := Path(x.path)).as_posix().endswith(f"/{table.name}")
        ]
        beside = source.folder and source.folder.absolute() / table.name
        file = beside if beside in files else next(iter(files), None)
        return find_header(table, value.type.item.layout), places, file

    def _cell(self, path: _Path) -> TableCell | None:
        """The cell that holds this number and nothing else."""
        named = self._loaded.program.named.get(path[0])
        if not (named and (table := named.table) and (item := named.value.type.item)):
            return None
        header, places, file = self._header(path[0])
        if len(path) != (3 if item.layout else 2) or len(places) != len(header.body):
            return None
        column = header.columns.get(path[2]) if item.layout else header.used_columns()[-1]
        if column is None:
            return None
        row, heading = header.body[places[path[1]]].number, header.title(column)
        return TableCell(table.name, file, table.sheet, row, column, heading, path[1])
