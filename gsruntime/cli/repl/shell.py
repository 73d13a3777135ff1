"""The REPL's loop and its colon commands, and the reader of piped input."""

import random
import re
import shlex
import textwrap
from collections.abc import Callable
from copy import copy
from pathlib import Path
from typing import BinaryIO, Protocol

import click
from attrs import evolve

from gsruntime import (
    Distribution,
    Doc,
    GSError,
    InputError,
    Odds,
    Prompt,
    Run,
    ScriptError,
    Session,
    Source,
    World,
    as_literal,
)
from gsruntime.cli import odds as odds_command
from gsruntime.cli.odds.live import live_estimate
from gsruntime.cli.odds.report import chart_text, say_if_exact, show_chart, show_engine
from gsruntime.cli.options import RunOptions, key_named, script_named, split_assignment
from gsruntime.cli.output import echo, show, show_problems
from gsruntime.cli.player import RunDriver
from gsruntime.cli.run import run_command, sheets, show_changes
from gsruntime.cli.world import show_sheets
from gsruntime.editor.help import help_in

_WIDTH = 96


def _show_doc(doc: Doc) -> None:
    show(doc.signature, bold=True)
    for line in doc.text.splitlines():
        show(textwrap.fill(line, _WIDTH, initial_indent="    ", subsequent_indent="    "))
    for member in doc.members:
        _show_doc(member)


def show_help(session: Session, name: str) -> None:
    if name == "builtins":
        names = (doc.name for doc in session.runtime.describe().members)
        show(textwrap.fill(" ".join(names), _WIDTH))
    else:
        _show_doc(help_in(session, name))


# Quoted text, or an escaped quote or space; otherwise a backslash that belongs to a path.
_BACKSLASH = re.compile(r"""('[^']*'|"(?:[^"\\]|\\.)*"|\\["' ])|\\""")
_QUOTED_SHARE = re.compile(r'^"\\\\(?=[\w.-]+\\)')


class EntryReader(Protocol):
    """A source of entries and answers. Both methods return None at the end of the input."""

    def entry(self) -> str | None: ...

    def answer(self, prompt: Prompt) -> str | None: ...


def split_words(arguments: str) -> list[str]:
    """As a POSIX shell splits them, except that a Windows path keeps its backslashes."""

    def protected(found: re.Match[str]) -> str:
        return _QUOTED_SHARE.sub(lambda _: '"' + "\\" * 4, found[1]) if found[1] else "\\" * 2

    try:
        return shlex.split(_BACKSLASH.sub(protected, arguments))
    except ValueError as error:
        raise InputError(f"{error}.") from None


def needs_more(session: Session, text: str) -> bool:
    return not text.lstrip().startswith(":") and session.is_unfinished(text)


class PipeReader:
    """An entry takes as many lines as it needs, and a prompt takes the next line."""

    def __init__(self, session: Session, stream: BinaryIO) -> None:
        self.session, self.stream = session, stream
        self._ahead: str | None = None

    def _line(self) -> str | None:
        line, self._ahead = self._ahead, None
        if line is not None:
            return line
        data = self.stream.readline(2 * self.session.runtime.limits.source_bytes)
        try:
            return data.decode("utf-8-sig").rstrip("\r\n") if data else None
        except UnicodeDecodeError:
            raise InputError("Standard input is not UTF-8 text.") from None

    def entry(self) -> str | None:
        text = self._line()
        while text is not None:
            unfinished = needs_more(self.session, text)
            if not unfinished and not re.match(r"\s*(if|for|while)\b", text):
                break
            line = self._line()
            if line is None or not (unfinished or re.match(r"\s*else\b", line)):
                self._ahead = line
                break
            text += f"\n{line}"
        return text

    def answer(self, prompt: Prompt) -> str | None:
        line = self._line()
        echo(prompt, line or "")
        return line


# What each takes, and what it does.
COMMANDS = {
    "odds": ("EXPR | SCRIPT [OPTION]...", "Chart the odds, as gsr odds does"),
    "best": ("SCRIPT [OPTION]...", "Find the best answers, as gsr best does"),
    "run": ("SCRIPT [OPTION]...", "Play a script in this world, as gsr run does"),
    "load": ("FILE", "Enter a file, keeping its functions and variables"),
    "as": ("NAME", "Change the CALLER"),
    "world": ("[NAME | FILE]", "Show keys, or start over in the world of a TOML file"),
    "set": ("NAME.KEY=VALUE", "Set a key"),
    "seed": ("[N]", "Make chance repeatable, or stop that"),
    "reset": ("", "Forget all variables, functions and imports"),
    "help": ("[NAME]", "Describe a builtin, a module or a function"),
    "quit": ("", "Leave"),
}

_FILE = re.compile(r"""(?:"[^"]*\.gs"|'[^']*\.gs'|(?:\S|(?<=\\) )*\.gs["']?)(?:\s|$)""")


class Shell:
    def __init__(self, run_options: RunOptions, seed: int | None = None) -> None:
        # Modules in the current folder can be run and described, as well as imported.
        self.run_options = evolve(run_options, path=[".", *run_options.path])
        self.session = Session(self.run_options.runtime(), run_options.caller)
        self._seeds = None if seed is None else random.Random(str(seed))
        self._all_passed = True

    def loop(self, reader: EntryReader) -> bool:
        """Run entries until the input ends. Return whether all of them succeeded."""
        self.run_options = evolve(self.run_options, ask=reader.answer)
        while True:
            try:
                text = reader.entry()
                if text is None or text.strip() in (":quit", ":q", ":exit"):
                    return self._all_passed
                if text.strip():
                    self._all_passed &= self._obey(text)
            except KeyboardInterrupt:
                show("Interrupted.", err=True, dim=True)

    def _obey(self, text: str) -> bool:
        if self.run_options.clock:
            self.run_options.clock.catch_up()
        try:
            if not text.lstrip().startswith(":"):
                return self._enter(text)
            name, _, rest = text.strip()[1:].partition(" ")
            if name not in COMMANDS or name == "quit":
                raise InputError(f"There is no command :{name}. :help lists them.")
            if COMMANDS[name][0][:1].isalpha() and not rest.strip():
                raise InputError(f"Write :{name} {COMMANDS[name][0]}")
            action: Callable[[str], bool | None] = getattr(self, f"_{name}")
            return action(rest.strip()) is not False
        except ScriptError as error:
            show_problems(error.problems)
        except GSError as error:
            show(error, err=True, fg="red")
        except click.ClickException as error:
            show(error.format_message(), err=True, fg="red")
        return False

    def _next_seed(self) -> int | None:
        return self._seeds.getrandbits(63) if self._seeds else None

    def _enter(self, text: str | Source) -> bool:
        run_options, session = self.run_options, self.session
        before = sheets(run_options.world)
        player = RunDriver(session.runtime, run_options, on_slice=session.keep)
        run = session.enter(text, seed=self._next_seed())
        show_problems(run.warnings)
        try:
            run = player.play(run)
        finally:
            if run.prompt and not run.prompt.to and not run_options.clock:
                show("The rest waits in the database, for gsr world tick.", err=True, dim=True)
            elif session.runtime.cancel(run.id):
                show("The entry stopped at that prompt.", err=True, dim=True)
            show_changes(before, run_options.world)
        self._show_result(run, acted=bool(player.messages) or sheets(run_options.world) != before)
        return run.status == "done"

    def _show_result(self, run: Run, *, acted: bool) -> None:
        if run.error:
            show_problems([run.error])
        elif isinstance(run.value, Odds):
            show_chart([Distribution.of(run.value)])
        elif run.value is not None and not (acted and run.value == 0):
            show(as_literal(run.value))

    def _delegate(self, command: click.Command, arguments: str, *first: str) -> bool:
        words = split_words(arguments)
        try:
            command.main(
                [*first, *words], f":{command.name}", standalone_mode=False, obj=self.run_options
            )
        except click.Abort:
            raise KeyboardInterrupt from None
        except SystemExit as end:
            return not end.code
        return True

    def _run(self, rest: str) -> bool:
        seed = self._next_seed()
        first = () if seed is None else ("--seed", str(seed))
        return self._delegate(run_command, rest, *first)

    def _odds(self, rest: str) -> bool:
        word, session = rest.split()[0], self.session
        is_script = word in session.runtime.scripts() and word not in session.variables
        if is_script or _FILE.match(rest) or word in ("-e", "--help"):
            return self._delegate(odds_command.command, rest)
        with live_estimate(chart_text) as display:
            script = session.script(rest)
            series = session.runtime.odds_series(
                script,
                session.caller,
                fallback=True,
                workers=None,
                seed=copy(self._seeds).getrandbits(64) if self._seeds else None,
                **display,
            )
        say_if_exact(series)
        show_chart(series)
        show_engine(series)
        return True

    def _best(self, rest: str) -> bool:
        from gsruntime.cli import best  # NumPy would slow the REPL's start.

        return self._delegate(best.command, rest)

    def _load(self, rest: str) -> bool:
        return self._enter(self.session.runtime.source(script_named(rest)))

    def _as(self, rest: str) -> None:
        self.run_options = self.run_options.played_by(rest)
        self.session.caller = self.run_options.caller

    def _world(self, rest: str) -> None:
        world = self.run_options.world
        if not rest.endswith(".toml") and not Path(rest).is_file():
            show_sheets(world, rest or None)
            return
        self.run_options = self.run_options.moved_to(World().load(rest))
        self.session.runtime, self.session.caller = (
            self.run_options.runtime(),
            self.run_options.caller,
        )
        # A Character in a variable would now stand for someone else.
        self.session.forget_variables()
        show(f"You are {self.run_options.caller}. Variables are cleared.", err=True, dim=True)

    def _set(self, rest: str) -> None:
        name, value = split_assignment(rest, ":set")
        if "." not in name:
            raise InputError(f"A key is written Ada.Health.Health. For a variable: {rest}")
        character, key = key_named(self.run_options.world, name)
        self.run_options.world.set(character, {key: value.strip()})

    def _seed(self, rest: str) -> None:
        self._seeds = random.Random(rest) if rest else None

    def _reset(self, _: str) -> None:
        self.session.reset()

    def _help(self, rest: str) -> None:
        if rest and rest.lstrip(":") not in COMMANDS:
            show_help(self.session, rest)
            return
        for name, (takes, does) in COMMANDS.items():
            if rest.lstrip(":") in ("", name):
                show(f"{f':{name} {takes}':<33}{does}")
        if not rest:
            show(f"\nTry :help builtins, or a module: {', '.join(self.session.runtime.scripts())}.")
