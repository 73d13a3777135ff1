"""Measures one question for many variants of a script, on the same rolls.

1. Equal variants are merged, and the rest are grouped into families that share a compiled module.
2. Each variant is solved exactly, until one is not solved quickly.
3. The others are played in rounds. After each round, every margin that is still too wide says how
   many more plays its cells need.

Play number n has the same rolls in every variant and on every machine, and each decision is made
between rounds from all the plays so far. So the seed alone decides the table.
"""

import hashlib
import math
import secrets
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing
from functools import partial

from gsruntime.balance.families import Family, Settings, families_of
from gsruntime.balance.figures import BATCH, Batches, Cell, Measured, Weights
from gsruntime.balance.playing import Job, unused_answers
from gsruntime.balance.question import Question, Variant
from gsruntime.balance.solving import Game, exact_cell
from gsruntime.balance.workers import Results, Workers
from gsruntime.language.ir.walk import returns_a_value
from gsruntime.language.loading.finder import Script
from gsruntime.language.loading.programs import ProgramCache, load, setting_texts
from gsruntime.odds.budget import Progress
from gsruntime.odds.program import Program
from gsruntime.odds.query import check_sample, worker_count
from gsruntime.odds.result_expression import ending
from gsruntime.odds.rewrites import with_script_result
from gsruntime.odds.triggers.following import minding_triggers
from gsruntime.odds.triggers.watch import WatchedWorld
from gsruntime.values.errors import InputError
from gsruntime.values.plain import to_python
from gsruntime.values.text import printable

DEFAULT_MARGIN = 0.005
# With fewer batches than this, their variance is too rough to stop on.
_FIRST_BATCHES = 32
# A round multiplies a cell's plays by at most this, since its early variance may be far too high.
_MOST_GROWTH = 8
_BATCHES_PER_JOB = 128
# So many cells are tried, to see whether any prompt takes the answers that were given.
_TRIAL_CELLS = 12
# A cell stops at this many plays, or at four times what an even chance needs if that is more.
_MOST_PLAYS = 1_000_000


class Engine:
    """Measures variants of one question. Jobs go to the `executor`, or else to `workers` threads of
    this process, which is one for each core unless it is given.
    """

    def __init__(
        self,
        programs: ProgramCache,
        world: WatchedWorld,
        question: Question,
        seed: int | None = None,
        executor: Executor | None = None,
        workers: int | None = None,
    ) -> None:
        question.answers.check()
        self._executor, self._threads = executor, worker_count(workers)
        self.is_best = bool(question.max or question.min)
        if self.is_best and question.given is not None:
            raise InputError("Best play cannot be found under a condition. Leave out --given.")
        self.programs, self.world = programs, world
        self.seed = secrets.randbits(32) if seed is None else seed
        self._ending = ending(question.of, question.given, world.limits)
        self.question = question
        first = partial(self.load, question.script, self.settings_of(Variant()))
        loaded = world.with_triggers(first).loaded
        world.script, world.limits = loaded.request.source.name, loaded.environment.limits
        answers = question.answers._replace(words=()) if loaded.program.reads_words else None
        self.answers = answers or question.answers
        self.note: str | None = None
        # Keeping these also means that a study is not changed by an edit of its files meanwhile.
        self._varied: dict[object, Program] = {}

    def load(self, script: Script, settings: Settings, varied: tuple[str, ...] = ()) -> Program:
        if not varied:
            return self._loaded(script, settings, ())
        if (key := (script, settings, varied, self.world.follows)) not in self._varied:
            self._varied[key] = self._loaded(script, settings, varied)
        return self._varied[key]

    def _loaded(self, script: Script, settings: Settings, varied: tuple[str, ...]) -> Program:
        question, words = self.question, self.question.answers.words
        given = question.variables, dict(settings), self._ending, words, question.confinement
        loaded, inputs = load(self.programs, script, *given)
        if varied:
            loaded = self.programs.load(script, *loaded.request._replace(varied=varied)[1:])
        program = Program(loaded, loaded.program.main, inputs)
        wants_result = question.of is None and question.given is not None
        program = program.changed(with_script_result) if wants_result else program
        answered = 0 if loaded.program.reads_words else len(words)
        return minding_triggers(program, self.world, answered, for_best_play=self.is_best)

    def settings_of(self, variant: Variant) -> Settings:
        common = dict(setting_texts(self.question.settings or {}))
        return tuple((common | dict(setting_texts(variant.settings))).items())

    def first_play(self, rolls: int = 0) -> int:
        return int.from_bytes(hashlib.blake2b(f"{self.seed} {rolls}".encode()).digest()[:8])

    def measure(
        self,
        variants: Sequence[Variant],
        *,
        margin: float | None = None,
        plays: int | None = None,
        targets: Sequence[Weights] | None = None,
        rolls: int = 0,
        exact: bool = True,
        progress: Progress | None = None,
    ) -> Measured:
        """Plays each variant `plays` times, or else until each of the `targets` meets the margin.

        A target is a weighted sum of cells, and by default each cell is one. The default margin is
        0.005 for a chance, and that share of its scale for another mean. Each number of `rolls`
        gives other rolls. With `exact`, a cell is solved instead if that is quick.

        Ctrl-C keeps what is done. Raises PlayFailed if a play fails.
        """
        check_sample(plays, margin)
        if margin is not None and not 0 < margin < math.inf:
            raise InputError(f"margin must be more than 0, unlike {margin}.")
        new_table = partial(_Table, targets=targets, margin=margin, plays=plays, progress=progress)
        return self.world.with_triggers(partial(self._measured, variants, new_table, rolls, exact))

    def _measured(
        self,
        variants: Sequence[Variant],
        new_table: Callable[[Sequence[int]], "_Table"],
        rolls: int,
        exact: bool,
    ) -> Measured:
        families, same_as = self._families(variants)
        table = new_table(same_as)
        members = dict(sorted({at: x for x in families for at in x.members}.items()))
        first = self.first_play(rolls)
        if (self.answers.in_order or self.answers.always) and not (rolls or self.is_best):
            some = [*members.items()][:: 1 + len(members) // _TRIAL_CELLS]
            programs = (family.load(family.members[at], ()) for at, family in some)
            self.note = unused_answers(programs, self.world, self.answers)
        # The scripts of triggers exist only here, so a study that follows them is not sent away.
        executor = None if self.world.follows else self._executor
        workers = Workers(self.world, self.answers, executor, self._threads)
        try:
            if self.is_best:
                self._solve_games(members, table, workers)
            elif exact:
                self._solve_exactly(members, table, first)
            with closing(workers):
                table.play(partial(workers.results, families), first)
        except KeyboardInterrupt:
            if not any(table.cells().cells):
                raise
            return table.cells()._replace(interrupted=True, is_met=False)
        found = table.cells()
        for variant, cell in zip(variants, found.cells, strict=True):
            if cell is None:
                names = ", ".join(f"{x}={text}" for x, text in self.settings_of(variant))
                where = f" in the cell {names}" if names else ""
                raise InputError(printable(f"No play met the condition{where}, so it has no mean."))
        return found

    def _families(self, variants: Sequence[Variant]) -> tuple[list[Family], list[int]]:
        """The families, and for each variant the index of the first that is equal to it."""
        by_script: dict[Script, dict[int, Settings]] = {}
        for at, variant in enumerate(variants):
            members = by_script.setdefault(variant.script or self.question.script, {})
            members[at] = self.settings_of(variant)
        found, same_as = [], [*range(len(variants))]
        firsts: dict[object, int] = {}
        for script, members in by_script.items():
            for family in families_of(partial(self.load, script), members):
                program = family.program()
                if not self._ending and not returns_a_value(program.main):
                    name = program.loaded.request.source.name
                    hint = "Use --of to name a number or a condition, such as 'hp > 0'."
                    message = f"A study needs a number, and {name} returns none. {hint}"
                    raise InputError(printable(message), code="not a number")
                for at in family.members:
                    same_as[at] = firsts.setdefault(_identity(family, program, at), at)
                if own := {at: x for at, x in family.members.items() if same_as[at] == at}:
                    found.append(family._replace(members=own))
        return found, same_as

    def _solve_exactly(
        self, members: Mapping[int, Family], table: "_Table", first_play: int
    ) -> None:
        for at, family in members.items():
            program = family.load(family.members[at], ())
            if not (cell := exact_cell(program, self.world, self.answers, first_play)):
                return
            table.solved[at] = cell
            table.progress(len(table.solved) / len(members))

    def _solve_games(
        self, members: Mapping[int, Family], table: "_Table", workers: Workers
    ) -> None:
        def progress(share: float) -> None:
            table.progress((len(table.solved) + min(share, 1)) / len(members))

        game = Game.of(self.question, self.world)
        with closing(workers.best_cells(members, game, progress)) as cells:
            for at, cell in cells:
                table.solved[at] = cell
                progress(0)


def _identity(family: Family, program: Program, member: int) -> object:
    """Two variants have the same identity only if they play alike."""
    loaded, values = program.loaded, family.values(program, member)
    changed = (
        (x.span.source.text, x.name, repr(to_python(value)))
        for x, value in values.items()
        if value is not loaded.constants[x]
        and repr(to_python(value)) != repr(to_python(loaded.constants[x]))
    )
    texts = tuple(source.text for source in loaded.sources)
    tables = tuple(repr(cells.to_data()) for cells in loaded.tables.values())
    return texts, tables, family.fixed, frozenset(changed)


class _Table:
    """The cells of one measurement so far, and the rule for when there are enough plays."""

    def __init__(
        self,
        same_as: Sequence[int],
        targets: Sequence[Weights] | None,
        margin: float | None,
        plays: int | None,
        progress: Progress | None,
    ) -> None:
        self._same_as, self._margin, self._plays, self._report = same_as, margin, plays, progress
        self._targets = [{at: 1.0} for at in set(same_as)] if targets is None else targets
        self._most = math.ceil(max(_MOST_PLAYS, 4 / (margin or DEFAULT_MARGIN) ** 2) / BATCH)
        self.solved: dict[int, Cell] = {}
        self._parts: dict[int, list[Batches]] = {at: [] for at in sorted(set(same_as))}
        self._is_met, self._share = True, 0.0

    def progress(self, share: float) -> None:
        self._share = max(self._share, share)
        if self._report:
            self._report(self._share)

    def cells(self) -> Measured:
        played = {at: Cell.of(Batches.joined(x)) for at, x in self._parts.items() if x}
        found = played | self.solved
        in_python = [x.in_python for parts in self._parts.values() for x in parts]
        cells = [found.get(at) for at in self._same_as]
        plays = BATCH * sum(len(x.sums) for parts in self._parts.values() for x in parts)
        return Measured(cells, False, self._is_met, plays, sum(in_python))

    def play(self, results: Callable[[Sequence[Job]], Results], first: int) -> None:
        done = {at: 0 for at in self._parts if at not in self.solved}
        wanted = dict.fromkeys(
            done, math.ceil(self._plays / BATCH) if self._plays else _FIRST_BATCHES
        )
        # Until there are plays to go by, the progress supposes that every cell is an even chance.
        guess = 1 / (self._margin or DEFAULT_MARGIN) ** 2 / BATCH
        expected = sum(wanted.values()) if self._plays else len(done) * max(guess, _FIRST_BATCHES)
        while jobs := [
            Job(at, first + BATCH * start, min(_BATCHES_PER_JOB, end - start))
            for at, end in wanted.items()
            for start in range(done[at], end, _BATCHES_PER_JOB)
        ]:
            # The cells take turns, so that after Ctrl-C all have about the same plays.
            with closing(results(sorted(jobs, key=lambda job: job.first))) as finished:
                for job, batches in finished:
                    self._parts[job.member].append(batches)
                    done[job.member] += job.batches
                    self.progress(min(0.99, sum(done.values()) / expected))
            if not self._plays:
                needed = self._needed(done)
                expected = sum(needed.values())
                wanted = {at: min(x, _MOST_GROWTH * done[at]) for at, x in needed.items()}
        self.progress(1.0)

    def _needed(self, done: Mapping[int, int]) -> dict[int, int]:
        """How many batches each cell seems to need in all."""
        found, needed, self._is_met = self.cells(), dict(done), True
        groups = [{self._same_as[at] for at in each} & done.keys() for each in self._targets]
        for target, group in zip(self._targets, groups, strict=True):
            if not group:
                continue
            growth: float = _MOST_GROWTH
            if figure := found.combined(target):
                scale = max(cell.scale for at in target if (cell := found.cells[at]))
                margin = self._margin or DEFAULT_MARGIN * scale
                if figure.margin <= margin:
                    continue
                # Asking for a little more than seems enough saves a round.
                growth = 1.02 * min(figure.margin / margin, self._most) ** 2
            self._is_met = False
            for at in group:
                needed[at] = max(needed[at], min(math.ceil(done[at] * growth), self._most))
        for at in done:
            if found.cells[at] is None:
                needed[at] = max(needed[at], min(_MOST_GROWTH * done[at], self._most))
        # Rolls cancel out of a difference only if both cells have played them.
        while uneven := [x for x in groups if len({needed[at] for at in x}) > 1]:
            for group in uneven:
                needed.update(dict.fromkeys(group, max(needed[at] for at in group)))
        return needed
