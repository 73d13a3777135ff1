"""Finds and reads the tables that a program names with gsTable.

A table is looked for where a module is: beside the script that names it, then on the script path,
and then through the loader. Its name may have folders, as in `data/units.csv`, but neither the name
nor a link may lead out of the folder that is being searched.

In a confined program, each script reads only the tables in its own folder. Those of a confined
script also count toward the `confined_length` limit, since reading them is not paid for in steps.
"""

import json
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from attrs import evolve

from gsruntime.language.loading.finder import FileStamp, ScriptFinder, Stamp, folders_of
from gsruntime.values.errors import Fault, InputError
from gsruntime.values.files import TABLE_ENDINGS, read_bytes
from gsruntime.values.limits import Limits
from gsruntime.values.source import Source
from gsruntime.values.tables.cells import Cells
from gsruntime.values.tables.files import read_cells
from gsruntime.values.text import did_you_mean, listed, quoted

# One part of a name. It cannot be `..`, a hidden file or a Windows drive.
_PART = re.compile(r"[^./\\:\x00-\x1f][^/\\:\x00-\x1f]{0,200}")


def _check_name(name: str) -> None:
    if not all(map(_PART.fullmatch, name.split("/"))):
        hint = 'Put it beside the script or on the script path, and name it as "units.csv".'
        raise Fault(f"A table must be inside the script's folders, unlike {quoted(name)}.", hint)
    if not name.lower().endswith(TABLE_ENDINGS):
        raise Fault(f"A table's name must end in {listed(TABLE_ENDINGS)}, unlike {quoted(name)}.")


def _confined_limits(limits: Limits) -> Limits:
    """Limits that stop the reader early, since a small workbook can unpack to a large table."""
    return evolve(
        limits,
        table_cells=min(limits.table_cells, limits.confined_length),
        table_unpacked_bytes=min(limits.table_unpacked_bytes, 50 * limits.confined_length),
    )


def _tables_in(folder: Path) -> list[str]:
    try:
        return [name for name in os.listdir(folder) if name.lower().endswith(TABLE_ENDINGS)]
    except OSError:
        return []


class TableReader:
    """Reads the tables of one program. `stamps` gains a stamp for each lookup.

    In a confined program, `is_confined` tells the confined scripts from the host's modules, and
    `has_own_folder` tells whether a confined script is kept apart from the host's files.
    """

    def __init__(
        self,
        finder: ScriptFinder,
        limits: Limits,
        stamps: list[Stamp],
        is_confined: Callable[[Source], bool] | None = None,
        has_own_folder: Callable[[Source], bool] = lambda _: True,
    ) -> None:
        self._finder, self._limits, self._stamps = finder, limits, stamps
        self._is_confined, self._has_own_folder = is_confined, has_own_folder
        self._read: dict[tuple[str, str | None, Source], Cells] = {}
        self._confined_length = 0
        # The content of each file that has been read, by its name and the script that names it.
        self.files: dict[tuple[str, Source], bytes] = {}

    def __call__(self, name: str, sheet: str | None, script: Source) -> Cells:
        _check_name(name)
        is_confined = bool(self._is_confined and self._is_confined(script))
        if (key := (name, sheet, script)) not in self._read:
            self.files[name, script] = data = self._data(name, script, is_confined)
            if is_confined:
                self._check_length(len(data))
            limits = _confined_limits(self._limits) if is_confined else self._limits
            self._read[key] = read_cells(data, name, sheet, limits)
        if is_confined:
            # Each use counts, since each makes its own records.
            self._confined_length += len(json.dumps(self._read[key].to_data(), ensure_ascii=False))
            self._check_length(self._confined_length)
        return self._read[key]

    def _check_length(self, length: int) -> None:
        if length > (longest := self._limits.confined_length):
            message = f"A confined script's tables may have {longest:,} characters in all."
            raise Fault(message, "The host can raise the confined_length limit.", "limit")

    def _data(self, name: str, script: Source, is_confined: bool) -> bytes:
        own_only = "A confined script reads only the tables in its own folder."
        if is_confined and ("/" in name or not self._has_own_folder(script)):
            raise Fault(f"This script may not read {quoted(name)}.", own_only, "confined")
        near: list[str] = []
        inner, slash, _ = name.rpartition("/")
        for place in self._places(script, is_confined):
            if isinstance(place, str):
                data = self._finder.hosted_table(place + name, self._stamps)
            elif (data := self._file(place, name)) is None:
                if (folder := place / inner).resolve().is_relative_to(place.resolve()):
                    near += (inner + slash + each for each in _tables_in(folder))
            if data is not None:
                return data
        usual = own_only if self._is_confined else "Put it beside this script, or on the path."
        raise Fault(f"There is no table {quoted(name)}.", did_you_mean(name, near) or usual)

    def _places(self, script: Source, is_confined: bool) -> Iterator[Path | str]:
        """The folders to search, in order. A str is a folder of the loader's."""
        if script.folder:
            yield script.folder.absolute()
        elif (folders := folders_of(script.name)) or (self._is_confined and not is_confined):
            yield folders
        if not self._is_confined:
            yield from (folder for _, folder in self._finder.folders[:-1])
            yield ""

    def _file(self, folder: Path, name: str) -> bytes | None:
        self._stamps.append(stamp := FileStamp(folder / name))
        try:
            if (unsaved := self._finder.unsaved(folder / name)) is not None:
                return unsaved
        except InputError as error:
            raise Fault(str(error)) from None
        if not stamp.signature:
            return None
        real, recent = (folder / name).resolve(), stamp.is_recent()
        if not real.is_relative_to(folder.resolve()):
            hint = "Copy the table here, or put its own folder on the script path."
            raise Fault(f"{quoted(name)} is a link that leads out of its folder.", hint)
        if not real.is_file():
            return None
        try:
            # One byte more than the limit is enough for the reader to refuse the file.
            data = read_bytes(real, self._limits.table_bytes + 1)
        except InputError as error:
            raise Fault(str(error)) from None
        stamp.recent_content = data if recent else None
        return data
