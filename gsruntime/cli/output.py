"""Prints runs and problems, and asks at the terminal."""

import getpass
import json
import sys
from collections.abc import Iterable, Mapping
from typing import Any, NoReturn

import click

from gsruntime import (
    Event,
    Message,
    Problem,
    Prompt,
    Run,
    ScriptError,
    printable,
)
from gsruntime.cli import FAILED
from gsruntime.cli.shapes import (
    event_json,
    problem_json,
)
from gsruntime.values.text import one_line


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
    """None if nobody can be asked."""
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
