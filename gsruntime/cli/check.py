"""`gsr check`, which reports the errors and warnings of scripts without running them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from gsruntime import InputError, Problem, Runtime, Source, World
from gsruntime.cli import FAILED, WRONG_USAGE
from gsruntime.cli.options import json_option, path_option, privileged_option, script_named
from gsruntime.cli.output import problem_json, show, show_json, show_problems
from gsruntime.values.text import counted


def _scripts(paths: Sequence[str]) -> Iterator[str | Path | Source]:
    for path in paths:
        yield from scripts_in(path) if Path(path).is_dir() else [script_named(path)]


def scripts_in(folder: str) -> list[Path]:
    if found := sorted(each for each in Path(folder).rglob("*.gs") if not each.is_dir()):
        return found
    raise InputError(f"There are no .gs files in {folder}.")


@click.command("check")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--gphud", is_flag=True, help="Also fail where GPHUD would refuse it or differ.")
@path_option
@privileged_option
@json_option
def command(
    paths: Sequence[str], gphud: bool, path: Sequence[str], privileged: bool, as_json: bool
) -> None:
    """Report the errors and warnings of files and folders, without running them."""
    runtime = Runtime(World(), path=path, privileged=privileged)
    problems: dict[str, Problem] = {}
    unreadable, checked = [], 0
    for script in _scripts(paths):
        try:
            problems |= {str(problem): problem for problem in runtime.check(script, gphud=gphud)}
            checked += 1
        except InputError as error:
            unreadable.append(str(error))
            show(f"gsr: {error}", err=True)
    warnings = [problem for problem in problems.values() if problem.kind in ("warning", "gphud")]
    errors = [problem for problem in problems.values() if problem.kind not in ("warning", "gphud")]
    differs = any(problem.kind == "gphud" for problem in warnings)
    if as_json:
        found = {"errors": errors, "warnings": warnings}
        report = {name: [problem_json(each) for each in found[name]] for name in found}
        show_json({**report, "unreadable": unreadable})
    elif checked:
        show_problems(problems.values(), err=False)
        counts = f"{counted(len(errors), 'error')}, {counted(len(warnings), 'warning')}"
        show(f"Checked {counted(checked, 'file')}: {counts}.")
    raise SystemExit(WRONG_USAGE if unreadable else FAILED if errors or differs else 0)
