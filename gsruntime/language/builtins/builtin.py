"""The entry that describes one builtin, and the decorator that makes it from a function."""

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

# These annotations give a String parameter a role.
# Text that is only shown to people, so odds need not compute it.
Speech = Annotated[str, "speech"]
# The name of a key, so that odds can tell which keys a script touches.
KeyName = Annotated[str, "key"]
# A field of the records in the first argument, which the checker can look for.
FieldName = Annotated[str, "field"]
# Dice notation, which the checker reads if it is a literal.
DiceText = Annotated[str, "dice"]


class Effect(Enum):
    """What a builtin does besides returning a value."""

    PURE = auto()  # Depends only on its arguments.
    ROLLS = auto()  # Draws random numbers.
    READS = auto()  # Reads keys, or asks the host something.
    WRITES = auto()  # Changes keys.
    ACTS = auto()  # Sends a message or an event after the commit.
    ASKS = auto()  # Waits for a player or for the clock.


class Trait(Flag):
    """A fact about a builtin that a later stage relies on, so that no stage needs its name."""

    NONE = 0
    # The checker replaces the call with a conversion, a test of a variable, odds or a command.
    CONVERTS = auto()
    TESTS_A_NAME = auto()
    TAKES_ODDS = auto()
    RUNS_A_COMMAND = auto()
    # The checker reads the table that it names, and replaces the call with a constant.
    READS_A_TABLE = auto()
    # The checker replaces the call with a read of an item and its removal from the variable.
    TAKES_AN_ITEM = auto()
    # If its command fails, it returns an error Response instead of failing the run.
    CATCHES = auto()
    # It skips its command's permission, so only a privileged script may call it.
    ELEVATED = auto()
    ONLY_IN_TESTS = auto()
    # In a test, a failure shows both sides of the comparison that it was given.
    ASSERTS = auto()
    NEVER_RETURNS = auto()
    # The rest of the test is meant to fail, so its unused results get no warning.
    EXPECTS_FAILURE = auto()
    # A confinement must list its exact name, since it reaches past keys and speech. Only such a
    # builtin may call `Context.act` in confined code.
    NEEDS_OWN_GRANT = auto()
    # It rounds a number, so the checker warns if that comes from an Integer division.
    ROUNDS = auto()
    # Compiled code sets the context's `site` before the call, as it does before a prompt.
    NEEDS_ITS_LINE = auto()
    # It depends only on its first argument's length, or on its items but not their order.
    LENGTH = auto()
    BLIND_TO_ORDER = auto()
    # Given (container, index, fallback), it returns the item or else the fallback.
    LOOKS_UP = auto()
    # If its first argument is a Map, its second is a key, and so may be an Integer.
    TAKES_A_KEY = auto()
    # It reads the key that its `KeyName` names, sets it to its last argument, or adds to it.
    GETS_KEY = auto()
    SETS_KEY = auto()
    ADDS_TO_KEY = auto()
    # Odds give this to a call that plays triggers, which may read any key.
    READS_ANY_KEY = auto()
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
    """One builtin. The decorator fills in the signature, `metered` and `description`.

    A `metered` function takes the run's `Meter` or `Context` first. The other fields are options,
    and their defaults are always safe. In these, a kind is a type without its item type, such as
    `List`.

    - `fails`: False promises that only a limit can make it fail, so odds may drop an unused call.
    - `safe_on`: makes the same promise for some kinds of arguments.
    - `misuse`: given the arguments' kinds, why they do not go together. The checker reports it.
    - `narrow`: given the arguments' kinds, which of several `results` it returns.
    - `typed`: given the arguments' full types, a more exact result such as `List<String>`, or None.
    - `table`: for a roll, takes the same arguments, fails in the same way, and returns a
      `chance.Draw`. Without it, odds call the function once for every way that its rolls can fall.
    - `inline`: Python that replaces the call, for some kinds of arguments. X, Y and Z evaluate the
      arguments, and A, B and C read them again. Or E evaluates them all, and is true. F is the
      function.
    - `looped`: Python for a `for` loop to iterate, so that the resulting List need not be built.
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
    """The builtins of one section of the reference page. Call it as a decorator to add one."""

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


class Command(NamedTuple):
    """A command that gsAPI can run. `body` is a host's function, or a GS `module.function`.

    `permission` takes the command's arguments, and returns the permission that is needed.
    """

    name: str
    body: Builtin | str
    permission: Callable[[list[str]], str] | None = None


def _edit_permission(arguments: list[str]) -> str:
    return "Edit." + "".join(arguments[1:2])


_ROLLER = (
    *("roll", "rollDefault", "rollOnly"),
    *("rollAgainst", "rollDamageAgainst", "rollRolledDamageAgainst"),
)
_HEALTH = ("healRoll", "healRollChance", "set", "resetHealth")

# The commands that every runtime has. Their bodies are in the standard library.
COMMANDS = (
    *(Command(f"Roller.{name}", f"_roller.{name}") for name in _ROLLER),
    *(Command(f"Health.{name}", f"_health.{name}") for name in _HEALTH),
    *(
        Command(f"Configuration.{name}", f"_configuration.{name}", _edit_permission)
        for name in ("setChar", "deltaCharInt")
    ),
)
