"""What the runtime returns to a game: runs, rolls and the lines of a trace."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

from attrs import Factory, define, field

from gsruntime.values.errors import Problem
from gsruntime.values.kinds import Character, Value
from gsruntime.values.plain import to_python
from gsruntime.values.text import one_line, quoted, shorten
from gsruntime.world.keys import DESTROYED, PLACE, SPAWNED
from gsruntime.world.messages import Event, Message, Prompt
from gsruntime.world.stores import StoredRun
from gsruntime.world.synchronous import MaybeAwaitable

MOST_LINES = 2_000


def script_name(file: str) -> str:
    """A script's name without its folders and ending."""
    return shorten(file.replace("\\", "/").rpartition("/")[2].removesuffix(".gs"), 200)


@define
class TraceLine:
    """One visit to a line of a script: what it did, and the variables that it changed.

    A line with no `file` is a remark about the run, such as how it ended. `messages` is how many of
    the run's messages came before it. A line that `waits` appears again in the next slice.
    """

    file: str | None
    line: int | None
    text: str
    notes: list[str] = Factory(list)
    variables: dict[str, str] = Factory(dict)
    messages: int = field(default=0, eq=False)
    waits: bool = field(default=False, eq=False)

    def __str__(self) -> str:
        if self.file is None:
            return one_line(self.text)
        done = "; ".join([*self.notes, *(f"{name} = {x}" for name, x in self.variables.items())])
        place = f"{script_name(self.file)}:{self.line}"
        return one_line(f"{place}  {self.text}" + (f"  // {done}" if done else ""))


# Answers a prompt at once, or gives None to leave it to a player.
Answerer: TypeAlias = Callable[[Prompt], "MaybeAwaitable[str | Character | None]"]


def _shown(value: str | None) -> str:
    if value is None:
        return "(none)"
    return value if value.removeprefix("-").isdecimal() and len(value) < 21 else quoted(value)


class Change(NamedTuple):
    """One key's value before and after a run. None means that the key was not set.

    A spawn, a move and a destruction are shown as changes to the keys `gs.spawned`, `gs.place` and
    `gs.destroyed`. Their values are places.
    """

    character: Character
    key: str
    old: str | None
    new: str | None

    @property
    def is_of_place(self) -> bool:
        """Whether it is a spawn, a move or a destruction."""
        return self.key in (SPAWNED, PLACE, DESTROYED)

    def __str__(self) -> str:
        old, new = (quoted(place or "") for place in (self.old, self.new))
        if done := {
            SPAWNED: f"was spawned in {new}",
            PLACE: f"moved from {old} to {new}",
            DESTROYED: f"was destroyed in {old}",
        }.get(self.key):
            return one_line(f"{self.character} {done}")
        return one_line(f"{self.character}.{self.key}: {_shown(self.old)} -> {_shown(self.new)}")


class Roll(NamedTuple):
    """The result of a roll. `dice` are the dice that were kept, and `text` shows every die."""

    total: int
    dice: list[int]
    text: str


class StuckRun(NamedTuple):
    """A waiting run that this runtime cannot resume. `caller` is a character's id.

    If `ends` is true, the run will end at its deadline. Otherwise it is left for another runtime.
    """

    id: str
    caller: str
    deadline: float
    reason: str
    ends: bool


class PlainValues(Mapping[str, Any]):
    """Variables as plain Python values. Each is converted when read, since some are large."""

    def __init__(self, values: Mapping[str, Value]) -> None:
        self.held = values

    def __getitem__(self, name: str) -> Any:
        return to_python(self.held[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self.held)

    def __len__(self) -> int:
        return len(self.held)

    def __repr__(self) -> str:
        return repr(dict(self))


class Run:
    """The state of a run after one slice. A slice lasts until the next prompt or the end.

    `messages`, `notices`, `events`, `debug` and `trace` cover only that slice. `rearranged` lists
    its spawns, moves and destructions. `triggered` has a `Run` for each trigger that the slice set
    off and that this process started.
    """

    id: str
    warnings: tuple[Problem, ...]
    prompt: Prompt | None
    error: Problem | None
    messages: tuple[Message, ...]
    notices: tuple[Message, ...] = ()
    events: tuple[Event, ...] = ()
    rearranged: tuple[Change, ...] = ()
    debug: tuple[Problem, ...] = ()
    trace: tuple[TraceLine, ...] = ()
    triggered: tuple["Run", ...] = ()
    _later_prompts: tuple[Prompt, ...] = ()
    _caused: Sequence[StoredRun] = ()
    # The steps of a triggered run's first slice.
    _steps = 0

    def __init__(self, id: str, warnings: tuple[Problem, ...] = ()) -> None:
        self.id, self.warnings = id, warnings
        self.prompt = self.error = None
        self.messages = ()
        self._value: Value = None
        self._variables: Callable[[], Mapping[str, Value]] = dict

    @property
    def status(self) -> Literal["done", "waiting", "failed"]:
        """One of "done", "waiting" (see `prompt`) or "failed" (see `error`)."""
        return "failed" if self.error else "waiting" if self.prompt else "done"

    @property
    def prompts(self) -> tuple[Prompt, ...]:
        """All the prompts that the run waits on, in the order asked. `prompt` is the first."""
        return (self.prompt, *self._later_prompts) if self.prompt else ()

    @cached_property
    def value(self) -> Any:
        """What the script returned, as a plain Python value. None unless it is done."""
        return to_python(self._value)

    @cached_property
    def variables(self) -> PlainValues:
        """The top level's variables, at the end or at the prompt. A failed run has none."""
        return PlainValues(self._variables())

    def __repr__(self) -> str:
        detail = (
            self.error.summary if self.error else self.prompt.text if self.prompt else self.value
        )
        return f"<Run {self.id} {self.status}: {detail!r}>"


def wait_on(run: Run, prompts: Sequence[Prompt]) -> None:
    run.prompt, run._later_prompts = prompts[0], tuple(prompts[1:])
