"""`Runtime`'s methods that add a host's builtins, commands and handlers."""

import re
from collections.abc import Callable
from typing import TypeVar

from gsruntime.language.builtins import BUILTINS
from gsruntime.language.builtins.builtin import Builtin, Effect
from gsruntime.language.builtins.commands import Command
from gsruntime.language.builtins.hosted import HostEffect, HostFunction
from gsruntime.language.loading.programs import calling
from gsruntime.play.log.records import SliceRecord
from gsruntime.runtime.scripts import Scripts
from gsruntime.values.errors import InputError, ScriptError
from gsruntime.world.events import Event

F = TypeVar("F", bound=Callable[..., object])


class Extending(Scripts):
    def builtin(self, effect: HostEffect, *, name: str | None = None) -> Callable[[F], F]:
        """Decorator: let scripts call a function, whose annotations give its GS signature."""

        def register(function: F) -> F:
            called = name or function.__name__
            # A host may have had the name before the language took it.
            is_taken = called in BUILTINS and BUILTINS[called].since == 1
            if not re.fullmatch(r"gs\w+", called) or is_taken:
                raise InputError(
                    f"A builtin needs a new name that starts with gs, unlike {called}."
                )
            self._builtins[called] = self._hosted(called, function, effect).as_builtin()
            self._programs.clear()
            return function

        return register

    def command(
        self, name: str, effect: HostEffect, *, permission: str | None = None
    ) -> Callable[[F], F]:
        """Decorator: let gsAPI run a function. Its first parameter is the acting Character."""

        def register(function: F) -> F:
            self._add_command(name, self._hosted(name, function, effect).as_command(), permission)
            return function

        return register

    def script_command(self, name: str, function: str, *, permission: str | None = None) -> None:
        """Let gsAPI run `module.function`, a GS function of a Character and a List of texts."""
        problems = self.check(calling(function, ["CALLER", "[]"]))
        if any(problem.kind != "warning" for problem in problems):
            raise ScriptError(*problems)
        self._add_command(name, function, permission)

    def on_event(self, handler: Callable[[Event], object]) -> Callable[[Event], object]:
        """Decorator: receive each event after its commit, in place of the host's `on_event`."""
        self._engine.outbox.on_event = self._adapter.plain("on_event", handler)
        return handler

    def on_slice(self, handler: Callable[[SliceRecord], object]) -> Callable[[SliceRecord], object]:
        """Decorator: receive each of the log's records after its commit."""
        self._engine.recorder.handlers.append(self._adapter.plain("on_slice", handler))
        return handler

    def _add_command(self, name: str, body: Builtin | str, permission: str | None) -> None:
        needed = None if permission is None else lambda _: permission
        self._commands[name.casefold()] = Command(name, body, needed)
        self._programs.clear()

    def _hosted(
        self, name: str, function: Callable[..., object], effect: HostEffect
    ) -> HostFunction:
        hosted = HostFunction(name, function, effect)
        hosted.function = self._adapter.plain(name, function)
        if hosted.effect is Effect.ACTS:
            self._acts[name] = hosted
        return hosted
