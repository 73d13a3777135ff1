"""`gsr fmt`, which rewrites scripts in the standard style."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from gsruntime import InputError, ScriptError
from gsruntime.cli import FAILED, WRONG_USAGE
from gsruntime.cli.check import scripts_in
from gsruntime.cli.output import show, show_problems
from gsruntime.editor.formatting import MOST_BYTES, format_file, formatted_bytes
from gsruntime.values.text import counted


def _format_input(check: bool) -> int:
    before = sys.stdin.buffer.read(MOST_BYTES)
    after = formatted_bytes(before, "<stdin>")
    if not check:
        sys.stdout.buffer.write(after)
    elif after != before:
        show("Would format <stdin>")
        return FAILED
    return 0


@click.command("fmt")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--check", is_flag=True, help="Write nothing, and fail if a file would change.")
def command(paths: Sequence[str], check: bool) -> None:
    """Rewrite files and folders in the one style.

    With -, it formats standard input to standard output.
    """
    if "-" in paths:
        if len(paths) > 1:
            raise click.UsageError("Give either - or files and folders.")
        raise SystemExit(_format_input(check))
    found = (scripts_in(path) if Path(path).is_dir() else [Path(path)] for path in paths)
    files = dict.fromkeys(file for each in found for file in each)
    status = changed = refused = 0
    for file in files:
        try:
            if format_file(file, write=not check):
                show(f"{'Would format' if check else 'Formatted'} {file}")
                changed += 1
        except ScriptError as error:
            show_problems(error.problems)
            status, refused = max(status, FAILED), refused + 1
        except InputError as error:
            show(f"gsr: {error}", err=True)
            status, refused = WRONG_USAGE, refused + 1
    counts = f"{changed:,} {'to format' if check else 'formatted'}"
    counts += f", {refused:,} left alone for errors" if refused else ""
    show(f"Read {counted(len(files), 'file')}: {counts}.")
    raise SystemExit(status or (FAILED if check and changed else 0))
