"""`gsr repl`, which is also what `gsr` alone starts."""

import sys
from typing import Any

import click

from gsruntime.cli import FAILED
from gsruntime.cli.options import RunOptions, world_options
from gsruntime.cli.repl.shell import PipeReader, Shell


@click.command("repl")
@world_options
@click.option("--seed", type=int, metavar="N", help="Make chance repeatable.")
def command(seed: int | None, **options: Any) -> None:
    """Try GS one entry at a time. With piped input, it exits with 1 if an entry failed."""
    shell = Shell(RunOptions.from_options(**options), seed)
    if sys.stdin.isatty():
        from gsruntime.cli.repl.terminal import TerminalReader

        click.echo("GS. :help lists the commands, and Ctrl-D leaves.")
        shell.loop(TerminalReader(shell))
    elif not shell.loop(PipeReader(shell.session, sys.stdin.buffer)):
        raise SystemExit(FAILED)
