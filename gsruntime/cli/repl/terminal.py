"""The REPL's line editor at a terminal, with history and Tab completion."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import (
    CompleteEvent,
    Completer,
    Completion,
    PathCompleter,
    WordCompleter,
)
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.lexers import PygmentsLexer

from gsruntime import WORLD, Prompt, printable
from gsruntime.cli.output import is_secret, question, show
from gsruntime.cli.repl.shell import COMMANDS, Shell, needs_more
from gsruntime.editor.completion import SessionAssistant
from gsruntime.lexer import GSLexer


def _offers(typed: str, known: Mapping[str, str]) -> Iterator[Completion]:
    for name, detail in known.items():
        if name.casefold().startswith(typed.casefold()):
            yield Completion(printable(name), -len(typed), display_meta=printable(detail))


class GSCompleter(Completer):
    def __init__(self, shell: Shell) -> None:
        self.shell, self._assistant = shell, SessionAssistant(shell.session)

    def get_completions(
        self, document: Document, complete_event: CompleteEvent
    ) -> Iterator[Completion]:
        line = document.current_line_before_cursor.lstrip()
        name, space, rest = line.partition(" ")
        if line.startswith(":") and not space:
            yield from _offers(line, {f":{each}": COMMANDS[each][1] for each in COMMANDS})
        elif name == ":as":
            yield from _offers(rest, self._characters())
        elif name == ":set":
            world = self.shell.run_options.world
            sheets = {each: world.sheet(each) for each in (*world.characters(), WORLD)}
            keys = {f"{who}.{key}": sheets[who][key] for who in sheets for key in sheets[who]}
            yield from _offers(rest, keys)
        elif name == ":best":
            word = rest.rpartition(" ")[2]
            if rest.split(" ")[-2:-1] in (["--max"], ["--min"], ["--as"]):
                yield from _offers(word, self._characters())
            else:
                yield from _offers(rest, self._scripts())
                yield from PathCompleter().get_completions(Document(word), complete_event)
        elif name in (":run", ":load", ":world"):
            yield from _offers(
                rest, {":run": self._scripts(), ":world": self._characters()}.get(name, {})
            )
            yield from PathCompleter().get_completions(Document(rest), complete_event)
        else:
            yield from self._code(document.text_before_cursor, name in (":odds", ":help"))

    def _code(self, text: str, with_scripts: bool) -> Iterator[Completion]:
        keys = self._characters() | self._keys()
        for each in self._assistant.completions(text, keys, with_scripts=with_scripts):
            yield from _offers(text[each.start :], {each.name: each.detail})

    def _scripts(self) -> dict[str, str]:
        return dict.fromkeys(self.shell.session.runtime.scripts(), "module")

    def _characters(self) -> dict[str, str]:
        return {each.name: "Character" for each in self.shell.run_options.world.characters()}

    def _keys(self) -> dict[str, str]:
        world = self.shell.run_options.world
        return {key: "key" for each in (*world.characters(), WORLD) for key in world.sheet(each)}


def _history() -> History:
    try:
        state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
        file = state / "gsruntime" / "history"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.open("a").close()
    except (OSError, RuntimeError) as error:
        show(f"History will not be saved: {error}", err=True, dim=True)
        return InMemoryHistory()
    return FileHistory(file)


class TerminalReader:
    def __init__(self, shell: Shell) -> None:
        self.shell = shell
        keys = KeyBindings()
        keys.add("enter")(self._enter)
        keys.add("escape", "enter")(lambda event: event.current_buffer.newline())
        self._editor: PromptSession[str] = PromptSession(
            lexer=PygmentsLexer(GSLexer),
            completer=GSCompleter(shell),
            complete_while_typing=False,
            history=_history(),
            multiline=True,
            key_bindings=keys,
            prompt_continuation=lambda width, *_: "... ".rjust(width),
        )

    def _enter(self, event: KeyPressEvent) -> None:
        """Submit a complete entry, or add a line. An empty line always submits."""
        buffer = event.current_buffer
        if buffer.complete_state and buffer.complete_state.current_completion:
            buffer.complete_state = None
        elif buffer.document.current_line.strip() and needs_more(self.shell.session, buffer.text):
            buffer.newline()
        else:
            buffer.validate_and_handle()

    def entry(self) -> str | None:
        try:
            return self._editor.prompt(printable(f"{self.shell.run_options.caller} gs> "))
        except EOFError:
            return None

    def answer(self, prompt: Prompt) -> str | None:
        show(question(prompt), err=True, bold=True)
        options = WordCompleter([*map(printable, prompt.options)], ignore_case=True, sentence=True)
        editor: PromptSession[str] = PromptSession(completer=options, complete_while_typing=False)
        try:
            return editor.prompt(printable(f"{prompt.to}> "), is_password=is_secret(prompt))
        except EOFError:
            return None
