"""What a builtin is. Its GS signature comes from its function's annotations."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from enum import Enum, Flag, auto
from types import UnionType
from typing import (
    Annotated,
    Any,
    NamedTuple,
    TypedDict,
    TypeVar,
    Union,
    Unpack,
    get_args,
    get_origin,
)

from attrs import frozen

from gsruntime.values.kinds import ANY, NUMBERS, TYPE_NAMES, VOID, List, Value
from gsruntime.values.limits import Meter
from gsruntime.values.types import Type

F = TypeVar("F", bound=Callable[..., Value])

# Text that only people see, so that odds need not work it out.
Speech = Annotated[str, "speech"]
# Lets odds see which keys a script can touch.
KeyName = Annotated[str, "key"]
# A field of the records in the first argument, which the checker can look for.
FieldName = Annotated[str, "field"]
# Dice notation, which the checker reads if it is a literal.
DiceText = Annotated[str, "dice"]


class Effect(Enum):
    PURE = auto()
    ROLLS = auto()
    READS = auto()
    WRITES = auto()
    ACTS = auto()
    ASKS = auto()


class Trait(Flag):
    """What the checker, the compiler and odds may know of a builtin. None of them uses its name."""

    NONE = 0
    # The checker replaces the call: with a conversion, a test of a variable, odds or a command.
    CONVERTS = auto()
    TESTS_A_NAME = auto()
    TAKES_ODDS = auto()
    RUNS_A_COMMAND = auto()
    CATCHES = auto()
    ELEVATED = auto()
    ONLY_IN_TESTS = auto()
    ASSERTS = auto()
    NEVER_RETURNS = auto()
    ROUNDS = auto()
    # Compiled code sets the context's `site` before the call, as it does before a prompt.
    NEEDS_ITS_LINE = auto()
    # Of its first argument, it sees only the length, or the items but not their order.
    LENGTH = auto()
    BLIND_TO_ORDER = auto()
    # It gives the item of its first argument at its second, or else its third.
    LOOKS_UP = auto()
    # It gives the text of its `KeyName`, replaces that with its last argument, or adds to it.
    GETS_KEY = auto()
    SETS_KEY = auto()
    ADDS_TO_KEY = auto()
    # Its `table` always gives a `Pool`.
    ROLLS_A_POOL = auto()
    # It gives a roll's total together with each of its dice.
    DETAILS_A_ROLL = auto()
    # It gives a random Integer between its two arguments, or a random item of its first.
    PICKS_A_NUMBER = auto()
    PICKS_AN_ITEM = auto()
    # It gives some or all of the items of its first argument, and does not look at them.
    REARRANGES = auto()
    # It rearranges by putting the items in a random order, or by leaving one out.
    SHUFFLES = auto()
    REMOVES = auto()
    # It gives the keys of a Map, and does not look at the values.
    LISTS_KEYS = auto()
    # It only compares each item of its first argument with its second argument.
    SEARCHES = auto()
    # It gives the sum, the greatest or the least of some numbers, or keeps one between bounds.
    SUMS = auto()
    GREATEST = auto()
    LEAST = auto()
    CLAMPS = auto()


Kinds = Sequence[type]
Typing = Callable[[Sequence[Type]], Type | None]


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

    The rest depend on the kinds of a call's arguments. `narrow` picks one of several `results`.
    It cannot fail if `safe_on` them. `misuse` gives the reason that they do not go together.
    `inline` is Python for the compiler, in which X, Y and Z evaluate the arguments, and A, B
    and C give their values again; or else E evaluates them all, and is true. F is the function.

    One that rolls may have a `table`, which takes the function's arguments, fails as that would,
    and gives a `chance.Draw`. Without one, odds call the function for every way its rolls can fall.

    `looped` is Python for a `for` loop to go over in place of the List that it gives.
    `typed` gives a closer result from the arguments' whole types, if it can. `since` is the version
    of the language that added it: a host's builtin or a script may have had its name before.
    """

    name: str
    function: Callable[..., Value]
    parameters: tuple[Parameter, ...]
    results: tuple[type, ...]
    effect: Effect
    metered: bool = True
    fails: bool = True
    narrow: Callable[[Kinds], type] | None = None
    description: str = ""
    traits: Trait = Trait.NONE
    safe_on: Callable[[Kinds], bool] | None = None
    misuse: Callable[[Kinds], str | None] | None = None
    inline: Mapping[tuple[type, ...], str] | None = None
    table: Callable[..., object] | None = None
    typed: Typing | None = None
    looped: str | None = None
    since: int = 1

    @property
    def signature(self) -> str:
        results = "|".join(TYPE_NAMES[kind] for kind in self.results)
        return f"{results} {self.name}({', '.join(map(str, self.parameters))})"

    def result(self, arguments: Kinds) -> type:
        return self.narrow(arguments) if self.narrow else self.results[0]

    def may_fail(self, arguments: Kinds) -> bool:
        return self.fails and not (self.safe_on and self.safe_on(arguments))


class Options(TypedDict, total=False):
    fails: bool
    narrow: Callable[[Kinds], type]
    traits: Trait
    safe_on: Callable[[Kinds], bool]
    misuse: Callable[[Kinds], str | None]
    inline: Mapping[tuple[type, ...], str]
    table: Callable[..., object]
    typed: Typing
    looped: str
    since: int


def all_numbers(arguments: Kinds) -> bool:
    return set(arguments).issubset(NUMBERS)


def like_first(arguments: Kinds) -> type:
    return arguments[0]


def keeps_items(arguments: Sequence[Type]) -> Type | None:
    return arguments[0] if arguments[0].item else None


def an_item(arguments: Sequence[Type]) -> Type | None:
    return arguments[0].item


def a_number_item(arguments: Sequence[Type]) -> Type | None:
    """For Integers alone: an empty List of Floats sums to an Integer."""
    return Type(int) if arguments[0] == Type(List, Type(int)) else None


def types_of(annotation: Any) -> tuple[type, ...]:
    if get_origin(annotation) is Annotated:
        return types_of(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        parts = (part for part in get_args(annotation) if part is not VOID)
        return tuple(kind for part in parts for kind in types_of(part))
    return ({Any: ANY, None: VOID}.get(annotation, annotation),)


class BuiltinGroup:
    """The builtins of one section of the reference."""

    def __init__(self, title: str, traits: Trait = Trait.NONE) -> None:
        self.title, self.traits = title, traits
        self.builtins: list[Builtin] = []

    def __call__(
        self, name: str, effect: Effect = Effect.PURE, **options: Unpack[Options]
    ) -> Callable[[F], F]:
        options["traits"] = options.get("traits", Trait.NONE) | self.traits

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
                    name,
                    function,
                    parameters,
                    results,
                    effect,
                    metered,
                    description=description,
                    **options,
                )
            )
            return function

        return add
