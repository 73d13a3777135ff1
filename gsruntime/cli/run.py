"""`gsr run`."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NoReturn

import click

from gsruntime import WORLD, Character, InputError, Prompt, Run, ScriptError, World, as_text
from gsruntime.cli import FAILED, WAITING
from gsruntime.cli.opponent import Opponent
from gsruntime.cli.options import (
    confinement_options,
    script_named,
    script_options,
    split_assignments,
    with_options,
)
from gsruntime.cli.output import question, show, show_json, show_problems
from gsruntime.cli.player import Player
from gsruntime.cli.shapes import run_json, trace_json, triggered_json
from gsruntime.cli.stage import Stage

Sheets = Mapping[Character, Mapping[str, str]]

chance_options = with_options(
    click.option("--seed", type=int, metavar="N", help="Make chance repeatable."),
    click.option(
        "--rolls", default="", metavar="17,4,6", help="The first dice and gsRand results."
    ),
)


def fixed_rolls(text: str) -> list[int]:
    try:
        return [int(number) for number in text.replace(",", " ").split()]
    except ValueError:
        raise InputError(f"--rolls takes whole numbers, such as 17,4,6, not {text!r}.") from None


def sheets(world: World) -> Sheets:
    return {each: world.sheet(each) for each in (*world.characters(), WORLD)}


def show_changes(before: Sheets, world: World) -> None:
    for character, keys in sheets(world).items():
        for key, value in keys.items():
            old = before.get(character, {}).get(key)
            if old != value:
                change = value if old is None else f"{old} → {value}"
                show(f"{character}.{key}: {change}", err=True, dim=True)


def _how_to_go_on(prompt: Prompt, *, lasting: bool) -> str:
    if prompt.to is None:
        return f"The run waits until {time.ctime(prompt.deadline)}. gsr world tick then goes on."
    if lasting:
        return f"{question(prompt)}\nThe run waits: gsr answer {prompt.id} TEXT --db ..."
    return f"{question(prompt)}\nNobody can be asked here: add --answer TEXT."


def show_waiting(runs: Sequence[Run], *, lasting: bool) -> None:
    for prompt in (prompt for run in runs for prompt in run.prompts):
        show(_how_to_go_on(prompt, lasting=lasting), err=True)


def finish(
    run: Run, player: Player, world: World, before: Sheets, *, traced: bool = False
) -> NoReturn:
    """Play on from a run's first slice, report, and exit."""
    if not player.quiet:
        show_problems(run.warnings)
    run = player.play(run)
    errors = [run.error] if run.error else []
    if player.quiet:
        problems = [*run.warnings, *errors]
        data = run_json(run, player.messages, player.events, problems, world, player.debug)
        data |= {"trace": trace_json(player.trace)} if traced else {}
        triggered = list(map(triggered_json, player.triggered))
        show_json(data | ({"triggered": triggered} if triggered else {}))
    else:
        if run.status == "done" and (run.value != 0 or not player.messages):
            show(as_text(run.value))
        show_changes(before, world)
        if run.error and run.error.kind == "refused":
            show(run.error.message, err=True)
        else:
            show_problems(errors)
        show_waiting([run, *player.left_waiting], lasting=player.clock is None)
    if player.answers and run.status == "done":
        show(f"gsr: no prompt was left for --answer {player.answers[0]}", err=True)
    raise SystemExit({"done": 0, "failed": FAILED, "waiting": WAITING}[run.status])


@click.command("run")
@script_options
@click.argument("words", nargs=-1, metavar="[WORD]...")
@chance_options
@confinement_options
@click.option("--trace", is_flag=True, help="Show each line as it runs, with what it did.")
@click.option("--policy", metavar="FILE", help="Play against what gsr best saved.")
@click.option(
    "--skill", type=float, metavar="0..1", help="How often it plays its best. Default: 1."
)
@click.option(
    "--for", "played", multiple=True, metavar="NAME", help="Whom it plays. Default: all but you."
)
def command(
    script: str | None,
    words: Sequence[str],
    code: str | None,
    answers: Sequence[str],
    assignments: Sequence[str],
    as_json: bool,
    seed: int | None,
    rolls: str,
    trace: bool,
    policy: str | None,
    skill: float | None,
    played: Sequence[str],
    **options: Any,
) -> None:
    """Play a script.

    SCRIPT is a file, - for standard input, or a module's name, such as combat. The WORDs are its
    ARGS or, if it does not read that, answers to the caller's prompts.
    """
    if code is not None and script is not None:
        words = (script, *words)
        script = None
    chosen, stage = script_named(script, code), Stage.from_options(**options)
    runtime, pairs = stage.runtime(), split_assignments(assignments)
    source = runtime.source(chosen).text if pairs else ""
    given = stage.inputs(pairs, source)
    stage.warn_of_new_keys(assignments, source)
    keys, first_rolls = given.pop("keys"), fixed_rolls(rolls)
    opponent = None
    if policy is not None:
        opponent = Opponent.load(
            policy, stage, played, 1 if skill is None else skill, given["variables"]
        )
        # Starting reports a script that does not load.
        with suppress(ScriptError):
            runtime.check_policy(chosen, opponent.policy, settings=given["settings"])
    elif played or skill is not None:
        raise InputError("--skill and --for go with --policy FILE.")
    with stage.world.transaction():
        for character in keys:
            stage.world.set(character, keys[character])
    before = sheets(stage.world)
    try:
        run = runtime.start(
            chosen,
            stage.caller,
            words=words,
            seed=seed,
            rolls=first_rolls,
            confinement=stage.confinement,
            trace=trace,
            **given,
        )
    except ScriptError as error:
        if as_json:
            show_json(run_json(None, (), (), error.problems, stage.world))
        else:
            show_problems(error.problems)
        raise SystemExit(FAILED) from None
    player = Player(runtime, stage, answers, quiet=as_json, opponent=opponent)
    try:
        finish(run, player, stage.world, before, traced=trace)
    finally:
        # In the REPL the world goes on, and a prompt that was given up must not fire later.
        if stage.clock:
            for each in (run, *player.left_waiting):
                runtime.cancel(each.id)
