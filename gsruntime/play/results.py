"""What the embedder gets back: runs and rolls."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

from attrs import Factory, define, field

from gsruntime.values.errors import Problem
from gsruntime.values.kinds import Character, Value
from gsruntime.values.plain import to_python
from gsruntime.values.text import one_line, shorten
from gsruntime.world.messages import Event, Message, Prompt
from gsruntime.world.stores import StoredRun
from gsruntime.world.synchronous import MaybeAwaitable

# MERGED One line of a trace.


MOST_LINES = 2_000


def script_name(file: str) -> str:
    """A script's name without its folders and ending."""
    return shorten(file.replace("\\", "/").rpartition("/")[2].removesuffix(".gs"), 200)


@define
class TraceLine:
    """One visit to a line: what it did, and the variables that it changed, as GS literals.

    One with no `file` is a remark on the run, such as how it ended. In a `Run`, it comes
    after that many of the run's `messages`; one that `waits` comes again, whole, in the next slice.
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


class Roll(NamedTuple):
    """`dice` are the kept ones; `text` shows every die."""

    total: int
    dice: list[int]
    text: str


class StuckRun(NamedTuple):
    """A waiting run that this runtime cannot resume. `caller` is a character's id.

    If it `ends`, that is at its deadline. Otherwise it is left for a runtime that can resume it.
    """

    id: str
    caller: str
    deadline: float
    reason: str
    ends: bool


class PlainValues(Mapping[str, Any]):
    """Converts on demand: many variables can share one large value."""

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
    """A run as one slice left it.

    Its messages, notices, events, `debug` and `trace` are that slice's.
    `triggered` has the first slice of each run that it led to and that this process started.
    """

    id: str
    warnings: tuple[Problem, ...]
    prompt: Prompt | None = None
    error: Problem | None = None
    messages: tuple[Message, ...] = ()
    notices: tuple[Message, ...] = ()
    events: tuple[Event, ...] = ()
    debug: tuple[Problem, ...] = ()
    trace: tuple[TraceLine, ...] = ()
    triggered: tuple["Run", ...] = ()
    _later_prompts: tuple[Prompt, ...] = ()
    _caused: Sequence[StoredRun] = ()
    # Of a triggered run's first slice.
    _steps = 0

    def __init__(self, id: str, warnings: tuple[Problem, ...] = ()) -> None:
        self.id, self.warnings = id, warnings
        self._value: Value = None
        self._variables: Callable[[], Mapping[str, Value]] = dict

    @property
    def status(self) -> Literal["done", "waiting", "failed"]:
        """`done`, `waiting` on its `prompt`, or `failed` with its `error`."""
        return "failed" if self.error else "waiting" if self.prompt else "done"

    @property
    def prompts(self) -> tuple[Prompt, ...]:
        """All that wait, in the order asked. `prompt` is the first."""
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
