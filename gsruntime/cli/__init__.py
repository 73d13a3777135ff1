"""The `gsr` command. Each subcommand is imported only when it is used, to start quickly."""

import atexit
import gc
import io
import json
import sys
from importlib import import_module
from typing import Any

import click

from gsruntime import GSError, InputError, ScriptError, StorageError, printable

# Where each subcommand is defined, in the order that --help lists them.
_COMMANDS = {
    "run": "run:run_command",
    "odds": "odds:command",
    "best": "best:command",
    "balance": "balance:command",
    "studio": "servers:studio_command",
    "repl": "repl:command",
    "check": "check:command",
    "fmt": "fmt:command",
    "test": "test:command",
    "roll": "run:roll_command",
    "answer": "run:answer_command",
    "world": "world:command",
    "log": "log:log_command",
    "undo": "log:undo_command",
    "runs": "log:runs_command",
    "cancel": "log:cancel_command",
    "lsp": "servers:lsp_command",
    "rpc": "rpc:command",
    "serve": "servers:serve_command",
    "discord": "servers:discord_command",
}

_MAY_BE_EMPTY = "-e", "-k", "--rolls"

FAILED, WRONG_USAGE, WAITING, INTERRUPTED = 1, 2, 3, 130


def _check_options(command: click.Command, parent: click.Context, arguments: list[str]) -> None:
    """Refuse an option that is repeated or empty, which click would accept silently."""
    context = click.Context(command, parent, resilient_parsing=True, **command.context_settings)
    values, rest, order = command.make_parser(context).parse_args([*arguments])
    for option in order:
        if isinstance(option, click.Option) and not (option.is_flag or option.multiple):
            if order.count(option) > 1:
                raise InputError(f"{option.opts[0]} takes one value, but is given more than once.")
            if values.get(option.name or "") == "" and option.opts[0] not in _MAY_BE_EMPTY:
                raise InputError(f"{option.opts[0]} is given an empty value.")
    if isinstance(command, click.Group) and rest and (inner := command.commands.get(rest[0])):
        _check_options(inner, context, rest[1:])


class _Commands(click.Group):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Run as a program. Frozen objects are not scanned by the garbage collector."""
        gc.freeze()
        atexit.register(gc.freeze)
        return super().__call__(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module, name = _COMMANDS[cmd_name].split(":")
        command: click.Command = getattr(import_module(f"gsruntime.cli.{module}"), name)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, arguments = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            _check_options(command, ctx, arguments)
        return name, command, arguments

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="replace")
        wants_json = "--json" in ctx.args
        try:
            return super().invoke(ctx)
        except GSError as error:
            is_script = isinstance(error, ScriptError)
            click.echo(str(error) if is_script else f"gsr: {printable(str(error))}", err=True)
            if wants_json:
                click.echo(json.dumps({"status": "failed", "error": _usage_error(error)}))
            ctx.exit(WRONG_USAGE if isinstance(error, InputError | StorageError) else FAILED)


def _usage_error(error: GSError) -> dict[str, object]:
    return {"kind": "usage", "message": str(error), "file": None, "line": None, "column": None}


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="gsruntime")
@click.pass_context
def main(context: click.Context) -> None:
    """Play, check and test GS game scripts, and work out their exact odds.

    With no command, it starts the REPL.
    """
    if context.invoked_subcommand is None:
        context.invoke(import_module("gsruntime.cli.repl").command)
