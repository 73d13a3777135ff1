"""The subcommands on a database's runs: `gsr log`, `gsr undo`, `gsr runs` and `gsr cancel`."""

import time

import click

from gsruntime import Change, InputError, Runtime, SliceRecord, WaitingRun, World
from gsruntime.cli.options import (
    json_option,
    owner_named,
    read_only_world_options,
    stored_world_options,
    with_options,
)
from gsruntime.cli.output import prompt_json, show, show_json, trace_json
from gsruntime.values.text import counted, one_line, quoted

_SHOWN = 100


def change_json(change: Change) -> dict[str, object]:
    return {**change._asdict(), "character": change.character.name}


def _slice_json(record: SliceRecord) -> dict[str, object]:
    return record._asdict() | {
        "caller": record.caller.name,
        "error": record.error and record.error._asdict(),
        "changes": [change_json(change) for change in record.changes],
    }


def _show_slice(record: SliceRecord) -> None:
    when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(record.at))
    parts = [when, record.run, f"{record.script} by {record.caller}"]
    if record.status != "undo":
        parts.append(record.status)
    if record.steps:
        parts.append(f"{counted(record.steps, 'step')}, {record.seconds * 1000:.1f} ms")
    show(one_line("  ".join(parts)), bold=True)
    if record.error:
        show(f"  {record.error}", fg="red")
    for change in record.changes:
        show(f"  {change}")
    if record.cut:
        show("  Its changes were too large to keep whole.")


def _show_top(runtime: Runtime, since: str | None, as_json: bool) -> None:
    rows = runtime.log.top(since=since)
    if as_json:
        show_json({"scripts": [row._asdict() for row in rows]})
        return
    show(f"{'Runs':>9} {'Seconds':>9} {'Steps':>13} {'Failures':>9}  Script", bold=True)
    for script, runs, seconds, steps, failures in rows:
        show(one_line(f"{runs:9,} {seconds:9.3f} {steps:13,} {failures:9,}  {script}"))


def _show_trace(runtime: Runtime, run: str, as_json: bool) -> None:
    lines = runtime.log.trace(run)
    if as_json:
        show_json({"run": run, "trace": trace_json(lines)})
    else:
        show("\n".join(map(str, lines)))


@click.command("log")
@click.argument("run", required=False)
@read_only_world_options
@click.option("--failed", is_flag=True, help="Only those that ended with an error.")
@click.option("--since", metavar="AGE", help="Only the last 90s, 30m, 2h or 1d.")
@click.option("--who", metavar="NAME", help="Only their runs, and changes to their keys.")
@click.option("--key", metavar="KEY", help="Only those that changed this key.")
@click.option("--script", metavar="NAME", help="Only this script.")
@click.option(
    "--last",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"Only the last N. Default: {_SHOWN}, or all with --json.",
)
@click.option("--top", is_flag=True, help="Each script's runs, time and failures.")
@click.option("--trace", is_flag=True, help="Replay RUN line by line, changing nothing.")
@json_option
def log_command(
    run: str | None,
    world: World,
    failed: bool,
    since: str | None,
    who: str | None,
    key: str | None,
    script: str | None,
    last: int | None,
    top: bool,
    trace: bool,
    as_json: bool,
) -> None:
    """Show what ran in a database and what it changed, oldest first."""
    runtime, is_filtered = Runtime(world), any((failed, who, key, script, last))
    if trace:
        if run is None or top or since or is_filtered:
            raise InputError("--trace takes one run and no filter: gsr log RUN --trace.")
        return _show_trace(runtime, run, as_json)
    if top:
        if run or is_filtered:
            raise InputError("--top takes no filter but --since.")
        return _show_top(runtime, since, as_json)
    most = last or (None if as_json else _SHOWN + 1)
    records = runtime.log.slices(
        run=run, failed=failed, since=since, who=who, key=key, script=script, most=most
    )
    if not records and run and not runtime.log.slices(run=run, most=1):
        raise InputError(f"The log has no run {run}.")
    if not records and who and who.upper() != "WORLD":
        # Says so if the name is a slip. Someone who has left the game may still have records.
        world.character(who)
    if as_json:
        return show_json({"slices": [_slice_json(record) for record in records]})
    if not last and len(records) > _SHOWN:
        show(f"These are the last {_SHOWN}. --last N shows more.", err=True, dim=True)
        del records[0]
    for record in records:
        _show_slice(record)
    if not records:
        show("The log has nothing like that." if is_filtered or since else "The log is empty.")


filter_options = with_options(
    click.option("--script", metavar="NAME", help="The runs of this script."),
    click.option("--who", "--caller", metavar="NAME", help="The runs that this character started."),
)


def chosen_runs(world: World, script: str | None, who: str | None) -> list[WaitingRun]:
    caller = None if who is None else owner_named(world, who)
    return Runtime(world).runs(script=script, caller=caller)


def _waits_on(run: WaitingRun) -> str:
    asked = (f"{x.to} to answer {quoted(x.text)}" if x.to else "a gsWait" for x in run.prompts)
    left = run.deadline - time.time()
    when = f"{left:,.0f} s left" if left > 0 else "due"
    return f"waits for {', '.join(asked)} ({when})" if run.prompts else "cannot be read here"


def _waiting_run_json(run: WaitingRun) -> dict[str, object]:
    prompts = [prompt_json(prompt) for prompt in run.prompts if prompt.to]
    return {"run": run.id, **run._asdict(), "caller": run.caller.name, "prompts": prompts}


@click.command("runs")
@read_only_world_options
@filter_options
@json_option
def runs_command(world: World, script: str | None, who: str | None, as_json: bool) -> None:
    """List the runs that wait in a database, on a prompt or a gsWait."""
    runs = chosen_runs(world, script, who)
    if as_json:
        show_json({"runs": [_waiting_run_json(run) for run in runs]})
    else:
        lines = (one_line(f"{x.id}  {x.script} by {x.caller}  {_waits_on(x)}") for x in runs)
        show("\n".join(lines) or "Nothing waits.")


@click.command("undo")
@click.argument("run")
@stored_world_options
@json_option
def undo_command(run: str, world: World, as_json: bool) -> None:
    """Take back the keys that a run changed, once.

    What gsAddKV added is subtracted. Any other key that has changed since is listed and left.
    """
    undone, left = Runtime(world).log.undo(run)
    if as_json:
        kept = [each._asdict() | {"character": each.character.name} for each in left]
        show_json({"run": run, "undone": [*map(change_json, undone)], "left": kept})
        return
    for change in undone:
        show(f"To undo it, {change}" if change.is_of_place else f"Undid {change}")
    for each in left:
        show(f"Left {each}", fg="yellow")
    if not (undone or left):
        show(f"Run {run} has no changes to take back.")


@click.command("cancel")
@click.argument("run", required=False)
@stored_world_options
@filter_options
@json_option
def cancel_command(
    run: str | None, world: World, script: str | None, who: str | None, as_json: bool
) -> None:
    """End a waiting run, or all those of a script or a caller. What they have changed stays."""
    if (run is None) == (script is None and who is None):
        raise InputError("Give either RUN, or --script NAME or --who NAME. gsr runs lists them.")
    ids = [each.id for each in chosen_runs(world, script, who)] if run is None else [run]
    cancelled = list(filter(Runtime(world).cancel, ids))
    if run is not None and not cancelled:
        raise InputError(f"No run {run} is waiting. gsr runs lists those that are.")
    if as_json:
        show_json({"cancelled": cancelled})
    else:
        show("\n".join(f"Cancelled {each}." for each in cancelled) or "No such run is waiting.")
