"""What subcommands print: text for people, the objects of `--json`, and the progress bar."""

import getpass
import json
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NoReturn

import click

from gsruntime import (
    WORLD,
    Change,
    Character,
    Event,
    Message,
    Problem,
    Prompt,
    Run,
    ScriptError,
    TraceLine,
    World,
    as_text,
    printable,
    type_name,
)
from gsruntime.cli import FAILED, INTERRUPTED
from gsruntime.values.text import one_line

_MOST_VARIABLE_TEXT = 2_000_000


def trace_json(lines: Iterable[TraceLine]) -> list[dict[str, object]]:
    names = ("file", "line", "text", "notes", "variables")
    return [{name: getattr(line, name) for name in names} for line in lines]


def problem_json(problem: Problem) -> dict[str, object]:
    names = ("kind", "message", "file", "line", "column", "hint")
    return {name: getattr(problem, name) for name in names}


def _value_json(value: object) -> dict[str, str]:
    return {"type": type_name(value), "text": as_text(value)}


def _variables_json(variables: Mapping[str, object]) -> dict[str, object]:
    """List variables until the text is long. Many variables may share one large value."""
    listed: dict[str, object] = {}
    room = _MOST_VARIABLE_TEXT
    for name in variables:
        if room < 0:
            break
        listed[name] = shown = _value_json(variables[name])
        room -= len(shown["text"])
    return listed


def _name(character: object) -> str | None:
    return None if character is None else str(character)


def prompt_json(prompt: Prompt) -> dict[str, object]:
    return {"id": prompt.id, "to": _name(prompt.to), "text": prompt.text, "options": prompt.options}


def event_json(event: Event) -> dict[str, object]:
    fields = list(event._asdict().items())[2:]
    named = {name: str(value) if isinstance(value, Character) else value for name, value in fields}
    return {"kind": type(event).__name__, **named}


def keys_json(world: World) -> dict[str, dict[str, str]]:
    keys = {world.label(each): dict(world.sheet(each)) for each in world.characters()}
    return keys | ({WORLD.name: dict(world.keys(WORLD))} if world.keys(WORLD) else {})


def _message_json(message: Message) -> dict[str, object]:
    people = {"speaker": _name(message.speaker), "to": _name(message.to)}
    return {"kind": message.kind, **people, "text": message.text}


def rearranged_json(changes: Sequence[Change]) -> dict[str, object]:
    """The `rearranged` field, which only a run that spawned, moved or destroyed has."""
    rows = [
        {"character": who.name, "id": who.id, "from": old, "to": new}
        for who, _, old, new in changes
    ]
    return {"rearranged": rows} if rows else {}


def show_rearranged(changes: Iterable[Change]) -> None:
    for change in changes:
        show(str(change), err=True, dim=True)


def triggered_json(run: Run) -> dict[str, object]:
    """One slice of a run that a trigger started."""
    return {
        "run": run.id,
        "status": run.status,
        "messages": list(map(_message_json, run.messages)),
        "events": list(map(event_json, run.events)),
        **rearranged_json(run.rearranged),
        "prompts": list(map(prompt_json, run.prompts)),
        "error": problem_json(run.error) if run.error else None,
    }


def run_json(
    run: Run | None,
    messages: Sequence[Message],
    events: Sequence[Event],
    problems: Sequence[Problem],
    world: World,
    debug: Sequence[Problem] = (),
) -> dict[str, object]:
    """`run` is None if the script was refused."""
    errors = [problem for problem in problems if problem.kind != "warning"]
    return {
        "status": run.status if run else "failed",
        "value": _value_json(run.value) if run and run.status == "done" else None,
        "variables": _variables_json(run.variables if run else {}),
        "messages": list(map(_message_json, messages)),
        "events": [event_json(event) for event in events],
        "kv": keys_json(world),
        "prompt": prompt_json(run.prompt) if run and run.prompt else None,
        "prompts": [prompt_json(prompt) for prompt in (run.prompts if run else ())],
        "error": problem_json(errors[0]) if errors else None,
        "errors": [problem_json(problem) for problem in errors],
        "warnings": [problem_json(problem) for problem in problems if problem.kind == "warning"],
        "debug": [problem_json(each) for each in debug],
    }


_SECONDS_BEFORE_PROGRESS = 0.5


@contextmanager
def progress_bar(title: str = "Working") -> Iterator[Callable[[float], None]]:
    """Give a function that shows progress. The bar appears only at a terminal, after a delay."""
    started = time.monotonic()
    shown: list[tuple[Any, Any]] = []
    with ExitStack() as stack:

        def update(share: float) -> None:
            if (
                not shown
                and sys.stderr.isatty()
                and time.monotonic() - started > _SECONDS_BEFORE_PROGRESS
            ):
                from rich.console import Console
                from rich.progress import BarColumn, Progress, TaskProgressColumn

                columns = title, BarColumn(), TaskProgressColumn(), "Ctrl-C stops"
                bar = stack.enter_context(
                    Progress(*columns, console=Console(stderr=True), transient=True)
                )
                shown.append((bar, bar.add_task("", total=1)))
            for bar, task in shown:
                bar.update(task, completed=share)

        yield update


def show(text: object, *, err: bool = False, **style: Any) -> None:
    """Print plain text. No script can send the terminal a control character through this."""
    click.secho(printable(str(text)), err=err, **style)


def show_problems(problems: Iterable[Problem], *, err: bool = True) -> None:
    for problem in problems:
        first, _, rest = str(problem).partition("\n")
        show(
            first,
            err=err,
            bold=True,
            fg="yellow" if problem.kind in ("warning", "gphud") else "red",
        )
        if rest:
            show(rest, err=err)


def show_warnings(problems: Iterable[Problem]) -> None:
    show_problems(each for each in problems if each.kind == "warning")


def stopped(*, has_result: bool) -> NoReturn:
    """Exit after Ctrl-C has stopped an estimate or a study."""
    note = "That is what there was so far." if has_result else "--sample N gives a quick estimate."
    show(f"Stopped. {note}", err=True)
    raise SystemExit(INTERRUPTED) from None


def screen() -> dict[str, Any]:
    """The `width` and `encoding` that charts are drawn for."""
    width = max(40, shutil.get_terminal_size().columns)
    return {"width": width, "encoding": sys.stdout.encoding or "utf-8"}


def show_debug(values: Iterable[Problem]) -> None:
    for each in values:
        show(each.summary, err=True, fg="cyan")


def show_messages(messages: Iterable[Message]) -> None:
    for message in messages:
        to = one_line(f"(to {message.to}) ") if message.to else ""
        show(to + "\n".join(message.lines()))


def show_events(events: Iterable[Event]) -> None:
    for kind, *fields in (event_json(event).values() for event in events):
        show(one_line(f"{kind}: {', '.join(map(str, fields))}"), err=True, dim=True)


def show_triggered(run: Run) -> None:
    show_debug(run.debug)
    show_messages(run.messages)
    show_events(run.events)
    show_rearranged(run.rearranged)
    show_problems([run.error] if run.error else [])


def is_secret(prompt: Prompt) -> bool:
    """Whether the next player at this terminal must not see the answer."""
    return prompt.together == "all"


def echo(prompt: Prompt, answer: str) -> None:
    shown = "(hidden)" if is_secret(prompt) else answer
    show(f"{question(prompt)}\n{prompt.to}> {shown}", err=True, dim=True)


def question(prompt: Prompt) -> str:
    default = "" if prompt.default is None else f"  (Enter: {prompt.default})"
    default = "  (Enter: pass)" if prompt.together == "first" else default
    return one_line(f"To {prompt.to}: ") + "\n".join(prompt.lines()) + one_line(default)


def ask_at_terminal(prompt: Prompt) -> str | None:
    """Read an answer from the terminal. Return None if there is no terminal or input has ended."""
    if not sys.stdin.isatty():
        return None
    show(question(prompt), err=True, bold=True)
    if is_secret(prompt):
        try:
            return getpass.getpass(one_line(f"{prompt.to} (hidden)> "), sys.stderr)
        except EOFError:
            return None
    sys.stderr.write(one_line(f"{prompt.to}> "))
    sys.stderr.flush()
    line = sys.stdin.readline()
    return line.rstrip("\r\n") if line else None


def show_json(data: object) -> None:
    click.echo(json.dumps(data))


def refuse(error: ScriptError, as_json: bool, data: Mapping[str, object] = {}) -> NoReturn:
    """`data` goes into the JSON object beside the error."""
    if as_json:
        show_json({**data, "error": problem_json(error.problem)})
    else:
        show_problems(error.problems)
    raise SystemExit(FAILED) from None
