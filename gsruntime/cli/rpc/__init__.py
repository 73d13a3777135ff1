"""`gsr rpc`, which serves the runtime over JSON-RPC to a game written in any language."""

import io
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import Any

import click

from gsruntime import Host, InputError, Limits, Runtime, World
from gsruntime.adapters.rpc.client_places import ClientPlacesHost, ClientSpawnsHost
from gsruntime.adapters.rpc.client_store import ClientHost, ClientStoreHost
from gsruntime.adapters.rpc.connection import LONGEST_LINE, Dispatcher, RpcConnection, read_values
from gsruntime.cli.options import RunOptions, start_logging, world_options
from gsruntime.cli.rpc import shapes
from gsruntime.cli.rpc.methods import methods

# Every waiting run comes back in one reply.
_LONGEST_LINE_WITH_RUNS = 256 * 2**20


@click.command("rpc")
@world_options
@click.option("--scripts", multiple=True, metavar="FOLDER", help="The same as --path.")
@click.option(
    "--trust",
    multiple=True,
    metavar="NAME",
    help="A function, as combat.attack, or command that keeps its rights in a confined run.",
)
@click.option("--client-world", is_flag=True, help="Ask the client for characters and keys.")
@click.option("--client-runs", is_flag=True, help="As that, and it keeps the waiting runs too.")
@click.option("--client-places", is_flag=True, help="Ask the client about places and exits too.")
@click.option("--client-spawns", is_flag=True, help="As that, and scripts may spawn and destroy.")
@click.option(
    "--reply-seconds",
    type=click.IntRange(1, 86_400),
    default=30,
    show_default=True,
    metavar="N",
    help="How long to wait for the client's reply to a call.",
)
def command(
    scripts: Sequence[str],
    trust: Sequence[str],
    client_world: bool,
    client_runs: bool,
    client_places: bool,
    client_spawns: bool,
    reply_seconds: int,
    **options: Any,
) -> None:
    """Serve a game in any language: JSON-RPC 2.0 on standard input and output, an object a line."""
    start_logging()
    # A buffer of its own, since Python aborts at exit if a thread is reading sys.stdin's.
    raw: Any = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
    stream = io.BufferedReader(raw)
    incoming = read_values(stream, _LONGEST_LINE_WITH_RUNS if client_runs else LONGEST_LINE)
    connection = RpcConnection(incoming, sys.stdout.buffer, reply_seconds)
    host: Host
    rules = World()
    if client_world or client_runs or client_places or client_spawns:
        if options["db"] is not None or options["caller"] is not None:
            raise InputError("The client's own world goes with neither --db nor --as.")
        if options["world"] and rules.load(options["world"]).characters():
            raise InputError("The characters are the client's, so --world must have none.")
        if client_places or client_spawns:
            kind = ClientSpawnsHost if client_spawns else ClientPlacesHost
            host = kind(connection, keeps_runs=client_runs)
        else:
            host = (ClientStoreHost if client_runs else ClientHost)(connection)
        caller = None
    else:
        run_options = RunOptions.from_options(**options)
        host, caller = run_options.world, run_options.caller
    runtime = Runtime(
        host,
        path=[*options["path"], *scripts],
        limits=None if options["max_steps"] is None else Limits(steps=options["max_steps"]),
        privileged=options["privileged"],
        defaults=rules.defaults(),
        catalogue=rules.catalogue(),
        trusted=trust,
        deliver=lambda message: connection.notify(*shapes.notification(message)),
        do=lambda who, command: connection.notify("do", shapes.command(who, command)),
    )
    runtime.on_event(lambda event: connection.notify("event", shapes.event(event)))
    try:
        with redirect_stdout(sys.stderr):
            connection.serve(Dispatcher(methods(runtime, caller)))
    except BrokenPipeError:
        # The client has gone. Python would fail again as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
