"""Adds up what the tests reached, for `gsr test --coverage`."""

from itertools import groupby
from pathlib import Path

from attrs import Factory, define

from gsruntime import Source, Verdict
from gsruntime.cli.output import show
from gsruntime.values.text import one_line


@define
class _File:
    """`statements` says, by line and column, whether each was reached."""

    name: str
    is_shown: bool = False
    statements: dict[tuple[int, int], bool] = Factory(dict)

    def lines(self) -> dict[int, list[bool]]:
        lines: dict[int, list[bool]] = {}
        for (line, _), was_reached in sorted(self.statements.items()):
            lines.setdefault(line, []).append(was_reached)
        return lines

    def missed(self) -> list[tuple[int, int]]:
        """A range runs on over lines that have no statement."""
        runs = groupby(self.lines().items(), key=lambda pair: any(pair[1]))
        numbers = ([line for line, _ in run] for was_reached, run in runs if not was_reached)
        return [(each[0], each[-1]) for each in numbers]

    def partly(self) -> list[int]:
        return [line for line, each in self.lines().items() if any(each) and not all(each)]

    def counts(self) -> tuple[int, int]:
        lines = self.lines()
        return sum(map(any, lines.values())), len(lines)


def _is_tested(source: Source, test: Path) -> bool:
    """The standard library counts only for its own tests."""
    if not source.name.startswith("stdlib/"):
        return True
    is_beside = source.folder is not None and source.folder.resolve() == test.resolve().parent
    return is_beside or test.stem == f"{Path(source.name).stem}_test"


def _share(reached: int, lines: int) -> str:
    # Rounded down, so that 100% means all.
    return f"{100 * reached // lines:3}%  {f'{reached}/{lines}':>9}"


class Coverage:
    def __init__(self) -> None:
        self._files: dict[object, _File] = {}

    def add(self, test: Path, verdict: Verdict) -> None:
        for source, statements in verdict.coverage.items():
            # Tests in two folders may know one file by two names.
            key = source.folder and source.folder.resolve(), Path(source.name).name
            file = self._files.setdefault(key, _File(source.name))
            file.is_shown = file.is_shown or _is_tested(source, test)
            for place, was_reached in statements.items():
                file.statements[place] = was_reached or file.statements.get(place, False)

    def _shown(self) -> list[_File]:
        files = (x for x in self._files.values() if x.is_shown and x.statements)
        return sorted(files, key=lambda file: file.name)

    def data(self) -> list[dict[str, object]]:
        return [
            {"file": x.name, "reached": x.counts()[0], "lines": x.counts()[1]}
            | {"missed": x.missed(), "partly": x.partly()}
            for x in self._shown()
        ]

    def show(self) -> None:
        if not (files := self._shown()):
            show("The tests use no module or script of yours.")
            return
        show("Lines that the tests reached:")
        width = max(len(file.name) for file in files)
        for file in files:
            missed = ", ".join(str(a) if a == b else f"{a}-{b}" for a, b in file.missed())
            partly = ", ".join(map(str, file.partly()))
            notes = filter(None, [missed and f"missed {missed}", partly and f"partly {partly}"])
            row = f"{_share(*file.counts())}  {file.name:{width}}  {'; '.join(notes)}"
            show(one_line(row.rstrip()))
        if files[1:]:
            reached, lines = map(sum, zip(*(file.counts() for file in files), strict=True))
            show(f"{_share(reached, lines)}  in all")
