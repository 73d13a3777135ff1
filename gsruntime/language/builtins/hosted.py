"""Turns a host's Python function into a builtin or a command."""

import inspect
import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, get_origin, get_type_hints

from gsruntime.language.builtins.builtin import Builtin, Effect, Parameter, types_of
from gsruntime.language.builtins.context import Context
from gsruntime.language.builtins.people import get_character
from gsruntime.values.convert import convert, expect
from gsruntime.values.errors import Fault, InputError, StorageError
from gsruntime.values.kinds import ANY, TYPE_NAMES, VOID, Character, List, Map, Value, size_of
from gsruntime.values.plain import from_python, to_python
from gsruntime.values.text import counted, listed, shorten
from gsruntime.world.messages import EVENTS

HostEffect = Literal["pure", "reads", "acts"]

log = logging.getLogger("gsruntime")
_EFFECTS = {"pure": Effect.PURE, "reads": Effect.READS, "acts": Effect.ACTS}
_GS_TYPES: dict[object, type] = {
    bool: int,
    list: List,
    tuple: List,
    Sequence: List,
    dict: Map,
    Mapping: Map,
}
_STEPS_PER_CALL = 10


def gs_types(annotation: object, what: str) -> tuple[type, ...]:
    kinds = [get_origin(kind) or kind for kind in types_of(annotation)]
    types = tuple(_GS_TYPES.get(kind, kind) for kind in kinds)
    if not all(kind in TYPE_NAMES for kind in types):
        raise InputError(f"The type of {what} has no GS counterpart.")
    return types


class HostFunction:
    def __init__(self, name: str, function: Callable[..., object], effect: HostEffect) -> None:
        if effect not in _EFFECTS:
            raise InputError(f"The effect of {name} must be {listed(_EFFECTS)}.")
        self.name, self.function, self.effect = name, function, _EFFECTS[effect]
        # The outbox takes an act named after a standard event, such as gsTeleport, for that event.
        self.act_name = f"host {name}" if name in EVENTS else name
        self._hints = get_type_hints(function)
        self.parameters = tuple(
            map(self._parameter, inspect.signature(function).parameters.values())
        )
        self.results = self._types("return")
        if (self.results == (VOID,)) != (self.effect is Effect.ACTS):
            raise InputError(f'{name} must return None if its effect is "acts", and only then.')

    def _parameter(self, given: inspect.Parameter) -> Parameter:
        if given.kind not in (given.POSITIONAL_ONLY, given.POSITIONAL_OR_KEYWORD):
            raise InputError(f"{self.name} may have only positional parameters.")
        return Parameter(given.name, self._types(given.name), given.default is not given.empty)

    def _types(self, name: str) -> tuple[type, ...]:
        if name not in self._hints:
            raise InputError(f"{self.name} needs a type annotation for {name}.")
        return gs_types(self._hints[name], f"{name} in {self.name}")

    def call(self, arguments: Sequence[Value]) -> object:
        """Call the Python function with GS values."""
        plain: list[Any] = [
            bool(value) if self._hints[parameter.name] is bool else to_python(value)
            for parameter, value in zip(self.parameters, arguments, strict=False)
        ]
        try:
            return self.function(*plain)
        except StorageError:
            raise
        except Exception as error:
            log.info("%s raised", self.name, exc_info=True)
            reason = shorten(f"{type(error).__name__}: {error}", 200)
            raise Fault(f"The host's {self.name} failed with {reason}") from None

    def _run(self, run: Context, *arguments: Value) -> Value:
        run.pay(_STEPS_PER_CALL + sum(map(size_of, arguments)) // 4)
        if self.effect is Effect.ACTS:
            run.act(self.act_name, arguments)
            return None
        try:
            if self.effect is Effect.READS:
                result = run.observe(self.name, self.call, arguments)
            else:
                result = from_python(run, self.call(arguments))
        except Fault as fault:
            if self.name in fault.message or fault.kind == "limit":
                raise
            raise Fault(f"The host's {self.name} gave a bad result. {fault.message}") from None
        return (
            result if ANY in self.results else expect(result, self.results, f"{self.name}'s result")
        )

    def as_builtin(self) -> Builtin:
        return Builtin(
            self.name,
            self._run,
            self.parameters,
            self.results,
            self.effect,
            narrow=(lambda _: ANY) if len(self.results) > 1 else None,
            description=" ".join((self.function.__doc__ or "").split()),
        )

    def as_command(self) -> Builtin:
        """Make a command. Like one written in GS, it takes the actor and a List of texts."""
        if not self.parameters or self.parameters[0].types != (Character,):
            raise InputError(f"The first parameter of {self.name} must be the acting Character.")
        parameters = Parameter("actor", (Character,)), Parameter("arguments", (List,))
        return Builtin(self.name, self._run_command, parameters, (ANY,), self.effect)

    def _run_command(self, run: Context, actor: Character, texts: List) -> Value:
        wanted, given = self.parameters[1:], texts.items
        if any(given[len(wanted) :]):
            raise Fault(f"{self.name} takes at most {counted(len(wanted), 'argument')}.")
        defaults = list(inspect.signature(self.function).parameters.values())[1:]
        values: list[Value] = [actor]
        for at, parameter in enumerate(wanted):
            text, kind = given[at] if at < len(given) else "", parameter.types[0]
            if not text and not parameter.optional:
                raise Fault(f"{self.name} needs its {parameter.name}.")
            if not text:
                default = defaults[at].default
                values.append(default if default is None else from_python(run, default))
            elif self._hints[parameter.name] is bool:
                values.append(int(text.lower() not in ("0", "false")))
            else:
                values.append(
                    get_character(run, text) if kind is Character else convert(run, text, kind)
                )
        result = self._run(run, *values)
        return "" if result is None else result
