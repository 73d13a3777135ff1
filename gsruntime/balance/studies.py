"""`runtime.balance`: the four studies of a roster."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from typing import TYPE_CHECKING, TypedDict, Unpack

from gsruntime.balance.results import Comparison, Matchups, Stat, Tuning, Weights
from gsruntime.language.loading.finder import Script
from gsruntime.values.kinds import WORLD, Character
from gsruntime.world.confinement import Confinement

if TYPE_CHECKING:
    from gsruntime.best.query import Players

Each = Mapping[str, str | Iterable[object]]
Settings = Mapping[str, object]
Version = Script | Settings | tuple[Script, Settings] | None


class StudyOptions(TypedDict, total=False):
    """The options of every study. They mean what they do in `Runtime.odds` and `Runtime.best`."""

    of: str | None
    words: Sequence[str]
    answers: Sequence[str]
    always: Mapping[str, Sequence[str]] | None
    choose: str | None
    variables: Mapping[str, object] | None
    settings: Settings | None
    keys: Mapping[Character, Mapping[str, object]] | None
    confinement: Confinement | None
    max: "Players"
    min: "Players"
    margin: float | None
    sample: int | None
    seed: int | None
    workers: int | None
    executor: Executor | None
    progress: Callable[[float], object] | None


class Balance:
    """Studies of a roster.

    `each` maps one or two settings to the values to try: the name of a Map or List constant, text
    such as "1..5" or "Knight,Rogue", or the values themselves.
    """

    def __init__(self, runtime: object) -> None:
        self._runtime = runtime

    def matchups(
        self,
        script: Script,
        caller: Character = WORLD,
        *,
        each: Each,
        **options: Unpack[StudyOptions],
    ) -> Matchups:
        raise NotImplementedError

    def weights(
        self,
        script: Script,
        caller: Character = WORLD,
        *,
        vary: str | Sequence[str],
        each: Each | None = None,
        **options: Unpack[StudyOptions],
    ) -> Weights:
        raise NotImplementedError

    def compare(
        self,
        script: Script,
        caller: Character = WORLD,
        *,
        each: Each | None = None,
        before: Version = None,
        after: Version = None,
        **options: Unpack[StudyOptions],
    ) -> Comparison:
        """`before` and `after` are each settings, another script, or a pair of both."""
        raise NotImplementedError

    def tune(
        self,
        script: Script,
        caller: Character = WORLD,
        *,
        vary: str | Sequence[str],
        aim: float = 0.5,
        tolerance: float | None = None,
        each: Each | None = None,
        **options: Unpack[StudyOptions],
    ) -> Tuning:
        raise NotImplementedError

    def stats(
        self, script: Script, vary: str | Sequence[str] = "*", *, settings: Settings | None = None
    ) -> tuple[Stat, ...]:
        """The numbers that `vary` names, and where tables hold them."""
        raise NotImplementedError
