"""What the four studies share: their options, the values of `each` and `vary`, and the engine."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from fractions import Fraction
from itertools import islice
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict

from gsruntime.balance import findings
from gsruntime.balance.cells import Engine
from gsruntime.balance.constants import Constants
from gsruntime.balance.figures import Measured
from gsruntime.balance.findings import Grid, Sum
from gsruntime.balance.question import Question, Variant
from gsruntime.balance.results import Matchups, Stat, StudyMethod, StudyQuestion
from gsruntime.balance.sweeps import MOST_CELLS, TuningRange
from gsruntime.language.check.settings import split_sign
from gsruntime.language.loading.finder import Script
from gsruntime.language.loading.programs import LoadedProgram, ProgramCache, load
from gsruntime.odds.answer_plans import Answers
from gsruntime.odds.triggers.watch import WatchedWorld
from gsruntime.values.errors import InputError
from gsruntime.values.kinds import Character
from gsruntime.values.text import did_you_mean, printable
from gsruntime.world.confinement import Confinement
from gsruntime.world.keys import key_text
from gsruntime.world.synchronous import refuse_async

if TYPE_CHECKING:
    from gsruntime.best.query import Players

Each = Mapping[str, str | Iterable[object]]
Settings = Mapping[str, object]

# Each variant is a job with figures of its own, so this bounds a study's memory.
MOST_VARIANTS = 20_000


class StudyOptions(TypedDict, total=False):
    """The options of every study. They mean what they do in `Runtime.odds` and `Runtime.best`."""

    of: str | None
    given: str | None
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
    hidden: str | Sequence[str]
    all_knowing: bool
    never: float | Fraction | None
    margin: float | None
    sample: int | None
    seed: int | None
    workers: int | None
    executor: Executor | None
    progress: Callable[[float], object] | None


class Game(NamedTuple):
    """The parts of a runtime that a study uses."""

    programs: ProgramCache
    world: Callable[[Character, Mapping[Character, Mapping[str, object]] | None], WatchedWorld]
    answers: Callable[..., Answers]


class Varied(NamedTuple):
    """A number that `vary` names, the keys that lead to it, and any range that was given.

    If it has `dice`, such as `2d6`, the number is the bonus that a text adds to those dice.
    """

    stat: Stat
    keys: tuple[str, ...]
    span: TuningRange | None
    dice: str = ""

    def owner(self, units: Collection[str]) -> str | None:
        """The unit that this number belongs to, as `UNITS.Knight.hp` belongs to Knight."""
        # A List's index may equal a value of `each` by accident.
        return next((key for key in self.keys if key in units and not key.isdigit()), None)


def varied_in(
    constants: Constants, vary: str | Sequence[str], with_dice: bool = False
) -> list[Varied]:
    """Read patterns such as `UNITS.*.hp=5..80`. If two name one number, the later one holds."""
    found: dict[str, Varied] = {}
    for text in [vary] if isinstance(vary, str) else vary:
        # A unit's name may have an = of its own.
        has_range = "=" in text and not constants.has(text)
        span = TuningRange.read(text, "--vary") if has_range else None
        dice = constants.dice(text) if with_dice and not span else []
        try:
            stats = constants.stats(span.name if span else text)
        except InputError:
            if not dice:
                raise
            stats = {}
        for path, rolled, bonus in dice:
            stat = Stat(".".join(path), bonus)
            found[stat.name] = Varied(stat, path[1:], None, rolled)
        for path, stat in stats.items():
            if span and span.step < 1 and isinstance(stat.value, int):
                problem = f"{stat.name} is an Integer, so its range takes whole numbers."
                raise InputError(printable(problem))
            found[stat.name] = Varied(stat, path[1:], span)
    return list(found.values())


class Setup:
    """One study. It counts the plays of all its measurements."""

    def __init__(
        self,
        game: Game,
        script: Script,
        caller: Character,
        each: Each | None,
        options: StudyOptions,
    ) -> None:
        for name in options.keys() - (known := StudyOptions.__optional_keys__):
            hint = did_you_mean(name, known) or ""
            raise TypeError(f"A study has no option {name!r}. {hint}".rstrip())
        refuse_async("progress", options.get("progress"))
        self._game, self._script, self._options = game, script, options
        self._settings = dict(options.get("settings") or {})
        if not isinstance(each or {}, Mapping) or len(each or {}) > 2:
            raise InputError("Give each at most two settings: the rows, and then the columns.")
        # An iterator can be read only once, and a comparison reads each of these twice.
        self._each = {name: _rereadable(name, values) for name, values in (each or {}).items()}
        self._plays, self._engines = 0, set[str]()
        self._note: str | None = None
        self.is_interrupted = False
        get: Callable[..., Any] = options.get
        question = Question(
            script,
            answers=game.answers(
                get("answers", ()), get("always"), get("words", ()), get("choose")
            ),
            settings=self._settings,
            **{name: get(name) for name in ("of", "given", "variables", "never", "confinement")},
            **{name: get(name, ()) for name in ("max", "min", "hidden")},
            all_knowing=get("all_knowing", False),
        )
        self.engine = Engine(
            game.programs,
            game.world(caller, options.get("keys")),
            question,
            seed=options.get("seed"),
            executor=options.get("executor"),
            workers=options.get("workers"),
        )

    def _load(self, script: Script | None, settings: Settings | None) -> LoadedProgram:
        return load(
            self._game.programs,
            script or self._script,
            self._options.get("variables"),
            {**self._settings, **(settings or {})},
            confinement=self._options.get("confinement"),
        )[0]

    def grid(self, script: Script | None = None, settings: Settings | None = None) -> Grid:
        """The cells that `each` gives, for the study's script or for another version of it."""
        for name in self._each.keys() & {*self._settings, *(settings or {})}:
            raise InputError(printable(f"{name} is both set and given a value in each cell."))
        constants = Constants(self._load(script, settings))
        each = {name: constants.values_of(name, given) for name, given in self._each.items()}
        check_size(prod(map(len, each.values())))
        return Grid.of(each)

    def varied(self, vary: str | Sequence[str], most: int, with_dice: bool = False) -> list[Varied]:
        found = varied_in(Constants(self._load(None, None)), vary, with_dice)
        if not 0 < len(found) <= most:
            raise InputError(f"This study varies 1 to {most:,} numbers, not {len(found):,}.")
        changed = {
            name for name, sign in (split_sign(x.rstrip("=")) for x in self._settings) if sign
        }
        for name in {each.stat.name for each in found} & {*changed, *self._each}:
            raise InputError(printable(f"{name} cannot be varied while each, += or -= changes it."))
        return found

    def measure(
        self,
        variants: Sequence[Variant | Settings],
        *,
        targets: Sequence[Sum] | None = None,
        plays: int | None = None,
        exact: bool = True,
        rolls: int = 0,
        part: tuple[float, float] = (0, 1),
    ) -> Measured:
        """`plays` replaces the study's own accuracy. `part` is a stretch of the progress bar."""
        progress, sample = self._options.get("progress"), self._options.get("sample")
        measured = self.engine.measure(
            [each if isinstance(each, Variant) else Variant(each) for each in variants],
            margin=None if plays else self._options.get("margin"),
            plays=plays or sample,
            targets=targets,
            rolls=rolls,
            exact=exact and not sample,
            progress=progress and (lambda share: progress(part[0] + share * (part[1] - part[0]))),
        )
        self._plays += measured.plays
        self._engines.add(measured.engine)
        self._note = self.engine.note or self._note or measured.engine_note
        self.is_interrupted |= measured.interrupted
        return measured

    def table(self, grid: Grid, settings: Settings | None = None, **how: Any) -> Matchups:
        """Measure a grid. `how` are the options of `measure`."""
        measured = self.measure([cell | dict(settings or {}) for cell in grid.settings], **how)
        return findings.matchups(grid, measured, self.question(grid, None, settings), self.method)

    def question(
        self, grid: Grid, script: Script | None = None, settings: Settings | None = None
    ) -> StudyQuestion:
        axes = (grid.row_setting, grid.rows), (grid.column_setting, grid.columns)
        texts = {name: key_text(x) for name, x in {**self._settings, **(settings or {})}.items()}
        name = self._load(script, None if script is None else settings).request.source.name
        return StudyQuestion(name, {k: x for k, x in axes if k}, self._options.get("of"), texts)

    @property
    def method(self) -> StudyMethod:
        engine = next((x for x in ("python", "native") if x in self._engines), "exact")
        margin = self._options.get("margin")
        return StudyMethod(
            self._plays, self.engine.seed, engine, margin, self.is_interrupted, self._note
        )


def _rereadable(name: str, values: object) -> str | list[object]:
    if isinstance(values, str):
        return values
    if not isinstance(values, Iterable):
        raise InputError(f"each takes a constant's name or a list for {name}, not {values!r}.")
    return list(islice(values, MOST_CELLS + 1))


def check_size(variants: int) -> None:
    if variants > MOST_VARIANTS:
        raise InputError(
            f"That makes {variants:,} cells to measure, and a study may have {MOST_VARIANTS:,}."
        )
