"""The subcommands that play: `gsr run`, `gsr answer` and `gsr roll`."""

import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NoReturn

import click

from gsruntime import (
    WORLD,
    AnswerError,
    Character,
    InputError,
    Prompt,
    Run,
    Runtime,
    ScriptError,
    World,
    as_text,
)
from gsruntime.cli import FAILED, WAITING
from gsruntime.cli.options import (
    RunOptions,
    confinement_options,
    json_option,
    path_option,
    script_and_words,
    script_options,
    stored_world_options,
    with_options,
)
from gsruntime.cli.output import (
    prompt_json,
    question,
    rearranged_json,
    refuse,
    run_json,
    show,
    show_json,
    show_problems,
    trace_json,
    triggered_json,
)
from gsruntime.cli.player import PolicyOpponent, RunDriver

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
            # One who was just spawned has not changed the defaults, or its template's triggers.
            is_given = character not in before and (
                key == "gs.triggers" or key not in world.keys(character)
            )
            if old != value and not is_given:
                change = value if old is None else f"{old} → {value}"
                show(f"{world.label(character)}.{key}: {change}", err=True, dim=True)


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
    run: Run, player: RunDriver, world: World, before: Sheets, *, traced: bool = False
) -> NoReturn:
    """Play on from a run's first slice, report, and exit."""
    if not player.quiet:
        show_problems(run.warnings)
    run = player.play(run)
    errors = [run.error] if run.error else []
    if player.quiet:
        problems = [*run.warnings, *errors]
        data = run_json(run, player.messages, player.events, problems, world, player.debug)
        data |= rearranged_json(player.rearranged)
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
def run_command(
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
    chosen, words = script_and_words(script, code, words)
    run_options = RunOptions.from_options(**options)
    runtime = run_options.runtime()
    source = runtime.source(chosen).text if assignments else ""
    given = run_options.checked_inputs(assignments, source)
    keys, first_rolls = given.pop("keys"), fixed_rolls(rolls)
    opponent = None
    if policy is not None:
        opponent = PolicyOpponent.load(
            policy, run_options, played, 1 if skill is None else skill, given["variables"]
        )
        # Starting reports a script that does not load.
        with suppress(ScriptError):
            runtime.check_policy(chosen, opponent.policy, settings=given["settings"])
    elif played or skill is not None:
        raise InputError("--skill and --for go with --policy FILE.")
    with run_options.world.transaction():
        for character in keys:
            run_options.world.set(character, keys[character])
    before = sheets(run_options.world)
    try:
        run = runtime.start(
            chosen,
            run_options.caller,
            words=words,
            seed=seed,
            rolls=first_rolls,
            confinement=run_options.confinement,
            trace=trace,
            **given,
        )
    except ScriptError as error:
        if as_json:
            show_json(run_json(None, (), (), error.problems, run_options.world))
        else:
            show_problems(error.problems)
        raise SystemExit(FAILED) from None
    player = RunDriver(runtime, run_options, answers, quiet=as_json, opponent=opponent)
    try:
        finish(run, player, run_options.world, before, traced=trace)
    finally:
        # In the REPL the world goes on, and a prompt that was given up must not fire later.
        if run_options.clock:
            for each in (run, *player.left_waiting):
                runtime.cancel(each.id)


def _waiting(world: World, runtime: Runtime, name: str | None) -> list[Prompt]:
    asked = [world.character(name)] if name else world.characters()
    return [prompt for character in asked for prompt in runtime.prompts(character)]


@click.command("answer")
@click.argument("words", nargs=-1, metavar="[PROMPT_ID] [ANSWER]...")
@stored_world_options
@click.option("--as", "name", metavar="NAME", help="Who answers. Default: whoever is asked.")
@click.option("--answer", "more", multiple=True, metavar="TEXT", help="Answer the next prompt.")
@path_option
@json_option
def answer_command(
    words: Sequence[str],
    path: Sequence[str],
    world: World,
    name: str | None,
    more: Sequence[str],
    as_json: bool,
) -> None:
    """Answer a prompt that waits in a database, and play on. With no words, list the prompts.

    Without PROMPT_ID it answers the only prompt, or with --as that character's oldest.
    """
    run_options, answers = RunOptions(world, path=path), [*words, *more]
    runtime = run_options.runtime()
    if words and re.fullmatch(r"[0-9a-f]{12}-[0-9]+", words[0]):
        prompts = [*filter(None, [runtime.prompt(answers.pop(0))])]
    else:
        prompts = _waiting(world, runtime, name)
    if not answers:
        if as_json:
            show_json({"prompts": [prompt_json(prompt) for prompt in prompts]})
        else:
            show("\n".join(f"{each.id}  {question(each)}" for each in prompts) or "Nothing waits.")
        return
    if not prompts or prompts[0].to is None:
        raise AnswerError("No such question is waiting for an answer.")
    if prompts[1:] and not name:
        raise click.UsageError("Several prompts wait. Give the id of one, or --as NAME.")
    before, by = sheets(world), world.character(name) if name else prompts[0].to
    run = runtime.answer(prompts[0].id, answers[0], by)
    finish(run, RunDriver(runtime, run_options, answers[1:], quiet=as_json), world, before)


# A roll may start with a minus.
@click.command(
    "roll", context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]}
)
@click.argument("notation", nargs=-1, required=True)
@chance_options
@json_option
def roll_command(notation: Sequence[str], seed: int | None, rolls: str, as_json: bool) -> None:
    """Roll dice, such as 4d6kh3+2, 1d20+5 adv or 6#4d6d1, and show each die."""
    try:
        roll = Runtime(World()).roll(" ".join(notation), seed=seed, rolls=fixed_rolls(rolls))
    except ScriptError as error:
        refuse(error, as_json)
    if as_json:
        show_json(roll._asdict())
    else:
        show(roll.text)
