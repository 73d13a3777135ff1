"""`gsr test`, which runs the tests in *_test.gs files and can report their line coverage."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import click
from attrs import Factory, define

from gsruntime import InputError, Limits, Problem, Runtime, ScriptError, Source, Verdict, World
from gsruntime.cli import FAILED
from gsruntime.cli.options import (
    folders_of_triggers,
    json_option,
    path_option,
    privileged_option,
    steps_option,
    world_option,
)
from gsruntime.cli.output import problem_json, show, show_json, show_problems
from gsruntime.values.text import counted, one_line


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
        """Return the ranges of lines that were not reached. A range may span lines with no code."""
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


def _test_files(paths: Sequence[Path]) -> list[Path]:
    files = []
    for path in paths:
        if path.is_dir():
            found = (each.relative_to(path) for each in sorted(path.rglob("*_test.gs")))
            # A virtual environment holds the standard library's tests.
            files += [
                path / each
                for each in found
                if not any(part[0] == "." or part == "site-packages" for part in each.parts)
            ]
        elif path.exists() and not path.name.endswith("_test.gs"):
            raise InputError(f"{path} is not a test file: its name must end in _test.gs.")
        else:
            files.append(path)
    return list(dict.fromkeys(files))


def _as_json(file: Path, verdict: Verdict, problems: Sequence[Problem]) -> dict[str, object]:
    return {
        "file": str(file),
        "name": verdict.name,
        "errors": [problem_json(each) for each in problems],
        "estimates": list(verdict.estimates),
        "debug": [problem_json(each) for each in verdict.debug],
    }


def _show(file: Path, verdict: Verdict, problems: Sequence[Problem], seed: int) -> None:
    if problems or verdict.debug or verdict.estimates:
        show(f"{'FAILED' if problems else 'passed'} {file} {verdict.name}", bold=bool(problems))
    for each in verdict.debug:
        show(each.summary, fg="cyan")
    for note in verdict.estimates:
        show(f"  {note}, with seed {seed}", dim=True)
    show_problems(problems, err=False)


@click.command("test")
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path), metavar="[PATH]...")
@click.option(
    "-k", "matching", default="", metavar="TEXT", help="Only tests with this in the name."
)
@click.option("--seed", default=0, metavar="N", help="The seed of rolls that are not fixed.")
@click.option("--coverage", is_flag=True, help="List the lines that no test reached.")
@world_option
@path_option
@steps_option
@privileged_option
@json_option
def command(
    paths: Sequence[Path],
    matching: str,
    seed: int,
    coverage: bool,
    world: str | None,
    path: Sequence[str],
    max_steps: int | None,
    privileged: bool,
    as_json: bool,
) -> None:
    """Run the test... functions of *_test.gs files, each in a fresh world."""

    def fresh() -> World:
        return World().load(world) if world else World().load_sample()

    limits = Limits() if max_steps is None else Limits(steps=max_steps)
    first, beside = fresh(), [Path(world).parent] if world else []
    folders: list[str | Path] = [*path, *folders_of_triggers(first, [*beside, Path()])]
    runtime = Runtime(first, path=folders, limits=limits, privileged=privileged)
    results, reached = [], Coverage()
    for file in _test_files(paths or [Path()]):
        try:
            verdicts = runtime.test(file, fresh, seed=seed, matching=matching, coverage=coverage)
            found = [(each, [each.error] if each.error else []) for each in verdicts]
        except ScriptError as refusal:
            found = [(Verdict("(not compiled)", refusal.problem), list(refusal.problems))]
        for verdict, problems in found:
            results.append(_as_json(file, verdict, problems))
            reached.add(file, verdict)
            if not as_json:
                _show(file, verdict, problems, seed)
    if not results:
        raise InputError("There are no tests here: functions named test... in *_test.gs files.")
    failed = sum(bool(result["errors"]) for result in results)
    if as_json:
        data = {"passed": len(results) - failed, "failed": failed, "tests": results}
        show_json(data | ({"coverage": reached.data()} if coverage else {}))
    else:
        if coverage:
            reached.show()
        show(f"{counted(len(results), 'test')}: {len(results) - failed} passed, {failed} failed.")
        if failed and not world and Path("world.toml").is_file():
            show("They ran in the sample world. To use your own, add --world world.toml.")
    raise SystemExit(FAILED if failed else 0)
