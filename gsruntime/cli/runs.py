"""`gsr runs`."""

import time

import click

from gsruntime import WORLD, Runtime, WaitingRun, World
from gsruntime.cli.options import json_option, read_only_world_options, with_options
from gsruntime.cli.output import show, show_json
from gsruntime.cli.shapes import prompt_json
from gsruntime.values.text import one_line, quoted

filter_options = with_options(
    click.option("--script", metavar="NAME", help="The runs of this script."),
    click.option("--who", "--caller", metavar="NAME", help="The runs that this character started."),
)


def chosen_runs(world: World, script: str | None, who: str | None) -> list[WaitingRun]:
    caller = None if who is None else WORLD if who == WORLD.name else world.character(who)
    return Runtime(world).runs(script=script, caller=caller)


def _waits_on(run: WaitingRun) -> str:
    asked = (f"{x.to} to answer {quoted(x.text)}" if x.to else "a gsWait" for x in run.prompts)
    left = run.deadline - time.time()
    when = f"{left:,.0f} s left" if left > 0 else "due"
    return f"waits for {', '.join(asked)} ({when})" if run.prompts else "cannot be read here"


def _json(run: WaitingRun) -> dict[str, object]:
    prompts = [prompt_json(prompt) for prompt in run.prompts if prompt.to]
    return {"run": run.id, **run._asdict(), "caller": run.caller.name, "prompts": prompts}


@click.command("runs")
@read_only_world_options
@filter_options
@json_option
def command(world: World, script: str | None, who: str | None, as_json: bool) -> None:
    """List the runs that wait in a database, on a prompt or a gsWait."""
    runs = chosen_runs(world, script, who)
    if as_json:
        show_json({"runs": [_json(run) for run in runs]})
    else:
        lines = (one_line(f"{x.id}  {x.script} by {x.caller}  {_waits_on(x)}") for x in runs)
        show("\n".join(lines) or "Nothing waits.")
