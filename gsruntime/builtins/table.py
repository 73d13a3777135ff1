"""What a builtin is. Its GS signature comes from its function's annotations."""

import inspect
from collections.abc import Callable, Sequence
from enum import Enum, auto
from types import UnionType
from typing import Annotated, Any, NamedTuple, TypeVar, Union, get_args, get_origin

from attrs import frozen

from gsruntime.limits import Meter
from gsruntime.values.kinds import ANY, TYPE_NAMES, VOID, Value

F = TypeVar("F", bound=Callable[..., Value])

# Text that only people see, so that odds need not work it out.
Speech = Annotated[str, "speech"]
# Lets odds see which keys a script can touch.
KeyName = Annotated[str, "key"]


class Effect(Enum):
    PURE = auto()
    ROLLS = auto()
    READS = auto()
    WRITES = auto()
    ACTS = auto()
    ASKS = auto()


class Parameter(NamedTuple):
    name: str
    types: tuple[type, ...]
    optional: bool = False
    role: str | None = None

    def __str__(self) -> str:
        types = "|".join(TYPE_NAMES[kind] for kind in self.types)
        return f"{types} {self.name}{'?' if self.optional else ''}"


@frozen(eq=False)
class Builtin:
    """`metered` functions take the running context first. `fails` leaves out limit errors.

    With several `results`, `narrow` picks one from the types of a call's arguments.
    """

    name: str
    function: Callable[..., Value]
    parameters: tuple[Parameter, ...]
    results: tuple[type, ...]
    effect: Effect
    metered: bool = True
    fails: bool = True
    narrow: Callable[[Sequence[type]], type] | None = None
    description: str = ""

    @property
    def signature(self) -> str:
        results = "|".join(TYPE_NAMES[kind] for kind in self.results)
        return f"{results} {self.name}({', '.join(map(str, self.parameters))})"

    def result(self, arguments: Sequence[type]) -> type:
        return self.narrow(arguments) if self.narrow else self.results[0]


def like_first(arguments: Sequence[type]) -> type:
    return arguments[0]


def types_of(annotation: Any) -> tuple[type, ...]:
    if get_origin(annotation) is Annotated:
        return types_of(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        parts = (part for part in get_args(annotation) if part is not VOID)
        return tuple(kind for part in parts for kind in types_of(part))
    return ({Any: ANY, None: VOID}.get(annotation, annotation),)


class BuiltinGroup:
    """The builtins of one section of the reference."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.builtins: list[Builtin] = []

    def __call__(
        self,
        name: str,
        effect: Effect = Effect.PURE,
        *,
        fails: bool = True,
        narrow: Callable[[Sequence[type]], type] | None = None,
    ) -> Callable[[F], F]:
        def add(function: F) -> F:
            annotations = dict(function.__annotations__)
            results = types_of(annotations.pop("return"))
            first = next(iter(annotations.values()), None)
            metered = isinstance(first, type) and issubclass(first, Meter)
            required = len(annotations) - len(function.__defaults__ or ())
            parameters = tuple(
                Parameter(key, types_of(hint), at >= required, *getattr(hint, "__metadata__", ()))
                for at, (key, hint) in enumerate(annotations.items())
            )[metered:]
            description = " ".join(inspect.cleandoc(function.__doc__ or "").split())
            self.builtins.append(
                Builtin(
                    name, function, parameters, results, effect, metered, fails, narrow, description
                )
            )
            return function

        return add
