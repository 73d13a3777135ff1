"""The methods of `Runtime` for odds, best play and balance.

Each checks its arguments, loads the script, and calls into `odds/`, `best/` or `balance/`. Those
are imported on first use, so that a program that only plays scripts starts quickly.
"""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, partial
from typing import TYPE_CHECKING

from gsruntime.language.ir import tree as t
from gsruntime.language.loading.finder import Script
from gsruntime.language.loading.programs import (
    Entry,
    LoadedProgram,
    ProgramCache,
    checked_character,
    load,
)
from gsruntime.play import trigger_queue
from gsruntime.play.before import MOST_DEPTH as MOST_GUARDS_DEEP
from gsruntime.play.engine import Engine
from gsruntime.play.slice import Slice
from gsruntime.play.trigger_loading import CONFINED_RUNS
from gsruntime.play.triggers import Triggers, load_stored
from gsruntime.play.waiting import waiting_at
from gsruntime.values.errors import InputError
from gsruntime.values.kinds import WORLD, Character, Value
from gsruntime.values.limits import Limits
from gsruntime.values.text import listed
from gsruntime.world.confinement import Confinement, limits_under
from gsruntime.world.host import HostAdapter
from gsruntime.world.messages import Prompt
from gsruntime.world.synchronous import refuse_async
from gsruntime.world.view import WorldView

if TYPE_CHECKING:
    from gsruntime.balance.studies import Balance
    from gsruntime.best.playing import Policy, PolicyPlayer
    from gsruntime.best.query import Players
    from gsruntime.best.result import Best
    from gsruntime.odds.answer_plans import Answers
    from gsruntime.odds.distribution import Distribution, LineOdds
    from gsruntime.odds.triggers.watch import WatchedWorld


class OddsMethods:
    """The base class of `Runtime`, which sets these attributes."""

    limits: Limits
    triggers: Triggers
    _adapter: HostAdapter
    _programs: ProgramCache
    _engine: Engine
    _has_npc: bool

    def odds_series(
        self,
        script: Script | Entry,
        caller: Character = WORLD,
        *,
        of: str | Sequence[str] | None = None,
        words: Sequence[str] = (),
        answers: Sequence[str] = (),
        always: Mapping[str, Sequence[str]] | None = None,
        variables: Mapping[str, object] | None = None,
        settings: Mapping[str, object] | None = None,
        keys: Mapping[Character, Mapping[str, object]] | None = None,
        sample: int | None = None,
        seed: int | None = None,
        progress: Callable[[float], object] | None = None,
        within: float | None = None,
        fallback: bool = False,
        margin: float | None = None,
        choose: str | None = None,
        given: str | None = None,
        patience: float = 1,
        workers: int | None = 1,
        policy: "Policy | None" = None,
        confinement: Confinement | None = None,
        preview: "Callable[[list[Distribution], bool], object] | None" = None,
    ) -> "list[Distribution]":
        """Return the exact odds of the script's result, for each way of answering its prompts.

        The result is a list of `Distribution`. Options that `start` also has mean the same here.

        - `of` is an expression, or a list of them, to ask about in place of the result. `given` is
          a condition that must be true. Both are evaluated at the script's end.
        - `keys` maps characters to keys that they are assumed to have. Nothing is written.
        - `answers` answer the first prompts. `always` maps a character's name to the options that
          they prefer. A `policy` answers for its own players. `choose` answers the remaining
          prompts, and is "default" or "random".
        - `within` is how much probability may be left unresolved.
        - `sample` asks for an estimate from that many plays. `margin` asks for an estimate that is
          that close. `workers` is how many cores it may use, or None for all.
        - `fallback` handles a question that is too big. It is tried again with `within=1e-9`, and
          then estimated. `patience` scales the work done before falling back, and may be 0.
        - `progress` is called with the fraction of the work that is done.
        - `preview`, with `fallback`, gets an early estimate while a slow question is being solved.
          It is called with the series so far, and whether the estimate is finished. If `progress`
          then raises KeyboardInterrupt, the estimate is returned.
        """
        from gsruntime.odds.preview import PreviewQuery
        from gsruntime.odds.query import Method, Query

        refuse_async("progress", progress)
        world, replies = self._supposed(caller, keys), _replies(answers, always, words, choose)
        loader = partial(
            load, self._programs, script, variables, settings, words=words, confinement=confinement
        )
        world.limits = limits_under(self._programs.confinement_of(script, confinement), self.limits)
        # A forked worker could not reach the event loop.
        workers = 1 if self._adapter.is_async else workers
        method = Method(sample, margin, seed, within, fallback, patience, workers, progress)
        played = partial(_player(policy).in_odds, caller) if policy else None
        refuse_async("preview", preview)
        asked = loader, world, replies, given, method, played
        query = PreviewQuery(preview, *asked) if preview else Query(*asked)
        series = world.with_triggers(partial(query.series, of))
        note = world.note(query.loaded, (variables or {}).values())
        for each in series:
            each.triggers = note
        return series

    def line_odds(
        self,
        script: Script,
        caller: Character = WORLD,
        *,
        words: Sequence[str] = (),
        answers: Sequence[str] = (),
        always: Mapping[str, Sequence[str]] | None = None,
        choose: str | None = None,
        variables: Mapping[str, object] | None = None,
        settings: Mapping[str, object] | None = None,
        keys: Mapping[Character, Mapping[str, object]] | None = None,
        sample: int | None = None,
        margin: float | None = None,
        seed: int | None = None,
        within: float | None = None,
        fallback: bool = False,
        patience: float = 1,
        progress: Callable[[float], object] | None = None,
        confinement: Confinement | None = None,
    ) -> "list[LineOdds]":
        """Return the chance that each line runs. The options are those of `odds_series`."""
        from gsruntime.odds.lines import LineQuery
        from gsruntime.odds.query import Method

        refuse_async("progress", progress)
        marked = ProgramCache(
            self._programs.finder, self._programs.environment._replace(marks=True)
        )
        marked.trust, marked.folders = self._programs.trust, self._programs.folders
        world, replies = self._supposed(caller, keys), _replies(answers, always, words, choose)
        loader = partial(
            load, marked, script, variables, settings, words=words, confinement=confinement
        )
        world.limits = limits_under(self._programs.confinement_of(script, confinement), self.limits)
        method = Method(sample, margin, seed, within, fallback, patience, 1, progress)
        return world.with_triggers(LineQuery(loader, world, replies, None, method).line_series)

    def best(
        self,
        script: Script | Entry,
        caller: Character = WORLD,
        *,
        max: "Players" = (),
        min: "Players" = (),
        hidden: str | Sequence[str] = (),
        all_knowing: bool = False,
        of: str | None = None,
        never: float | Fraction | None = None,
        answers: Sequence[str] = (),
        always: Mapping[str, Sequence[str]] | None = None,
        variables: Mapping[str, object] | None = None,
        settings: Mapping[str, object] | None = None,
        keys: Mapping[Character, Mapping[str, object]] | None = None,
        progress: Callable[[float], object] | None = None,
    ) -> "Best":
        """Find the best play in a game, and return a `Best`.

        - `max` is the side that wants a high mean result, and `min` is the side that wants a low
          one. Each is one or more characters. Everyone else takes the default answers, unless
          `answers` or `always` apply.
        - `all_knowing` lets the players see everything. Otherwise a side knows only what the script
          shows it.
        - `hidden` names variables that should be secret. You get a warning where one is shown.
        - `never` is the score of a play that fails or never ends. Without it, an endless play
          scores 0, and a game that can fail raises ScriptError.

        The other options are those of `odds_series`.
        """
        from gsruntime.best.query import BestQuery, characters_of
        from gsruntime.odds.program import Program
        from gsruntime.odds.result_expression import ending
        from gsruntime.odds.triggers.following import minding_triggers

        refuse_async("progress", progress)
        last = ending(of, None, self.limits)
        loaded, inputs = load(self._programs, script, variables, settings, last)
        program, world = Program(loaded, loaded.program.main, inputs), self._supposed(caller, keys)
        world.script, world.limits = loaded.request.source.name, loaded.environment.limits
        secret = [hidden] if isinstance(hidden, str) else hidden
        # Each may be an iterator, and the game may be solved twice.
        sides = characters_of(world, max), characters_of(world, min)

        def solve() -> "Best":
            played = minding_triggers(program, world, for_best_play=True)
            replies = _replies(answers, always, (), "default")
            return BestQuery(played, world, sides, replies, progress).solved(
                secret, never, all_knowing
            )

        return world.with_triggers(solve)

    def check_policy(
        self, script: Script, policy: "Policy", *, settings: Mapping[str, object] | None = None
    ) -> None:
        """Raise InputError unless the policy was solved for this script, with these settings."""
        _player(policy).contents.check_fits(load(self._programs, script, None, settings)[0])

    def best_answer(self, prompt: Prompt, policy: "Policy", *, skill: float = 1) -> str | None:
        """What the policy would answer to a prompt that waits, or None if it has no move there.

        Raises InputError if the policy is for another script.
        """
        loaded, history = waiting_at(self._engine, prompt)
        world = WorldView(self._adapter, history.caller, self.limits, loaded.request.source.name)
        return _player(policy).answer(loaded, history, world, prompt, skill)

    def odds(
        self,
        script: Script | Entry,
        caller: Character = WORLD,
        *,
        of: str | Sequence[str] | None = None,
        words: Sequence[str] = (),
        answers: Sequence[str] = (),
        always: Mapping[str, Sequence[str]] | None = None,
        variables: Mapping[str, object] | None = None,
        settings: Mapping[str, object] | None = None,
        keys: Mapping[Character, Mapping[str, object]] | None = None,
        sample: int | None = None,
        seed: int | None = None,
        progress: Callable[[float], object] | None = None,
        within: float | None = None,
        fallback: bool = False,
        margin: float | None = None,
        choose: str | None = None,
        given: str | None = None,
        patience: float = 1,
        workers: int | None = 1,
        policy: "Policy | None" = None,
        confinement: Confinement | None = None,
        preview: "Callable[[list[Distribution], bool], object] | None" = None,
    ) -> "Distribution":
        """Like `odds_series`, but return one `Distribution`. Several raise InputError."""
        first, *others = self.odds_series(
            script,
            caller,
            of=of,
            words=words,
            answers=answers,
            always=always,
            variables=variables,
            settings=settings,
            keys=keys,
            sample=sample,
            seed=seed,
            progress=progress,
            within=within,
            fallback=fallback,
            margin=margin,
            choose=choose,
            given=given,
            patience=patience,
            workers=workers,
            policy=policy,
            confinement=confinement,
            preview=preview,
        )
        if any(each.question != first.question for each in others):
            raise InputError("Several expressions give several series. Use odds_series.")
        if others:
            labels = listed((each.label for each in (first, *others)), "and")
            raise InputError(
                f"The prompts give several series: {labels}. Pass answers, or use odds_series."
            )
        return first

    @cached_property
    def balance(self) -> "Balance":
        """Studies of a whole roster: `matchups`, `weights`, `compare` and `tune`."""
        from gsruntime.balance.setup import Game
        from gsruntime.balance.studies import Balance

        return Balance(Game(self._programs, self._supposed, _replies))

    def _supposed(
        self, caller: Character, keys: Mapping[Character, Mapping[str, object]] | None
    ) -> "WatchedWorld":
        view = WorldView(self._adapter, checked_character(caller), self.limits)
        view.suppose(keys or {})
        return self._watched(view)

    def _watched(self, view: WorldView) -> "WatchedWorld":
        from gsruntime.odds.triggers.watch import TriggerRules, WatchedWorld

        limits = trigger_queue.MOST_DEPTH, trigger_queue.MOST_IN_CHAIN, trigger_queue.BYTES_PER_RUN
        loader = partial(load_stored, self._programs)
        return WatchedWorld(
            view,
            TriggerRules(
                loader,
                self.triggers._may_refuse,
                MOST_GUARDS_DEEP,
                *limits,
                CONFINED_RUNS,
                self._has_npc,
            ),
        )

    def _odds_in_a_run(
        self, run: Slice, function: t.Function, arguments: Sequence[Value], spent: int
    ) -> tuple[Value, int]:
        from gsruntime.odds.analysis import odds_in_a_run
        from gsruntime.odds.triggers.following import may_see_triggers, odds_with_triggers
        from gsruntime.odds.triggers.watch import named

        view, loaded = run.view, run.loaded
        if not may_see_triggers(loaded, function):
            plans = loaded.constants, loaded.odds_plans
            return odds_in_a_run(view, *plans, function, arguments, spent)
        view.changes()
        caused = trigger_queue.matches(view.adapter, view, run.outgoing)
        pending = named(caused[0].trigger) if caused else None
        return odds_with_triggers(self._watched(view), loaded, function, arguments, spent, pending)


def as_answers(words: Sequence[str], loaded: LoadedProgram | None = None) -> Sequence[str]:
    if isinstance(words, str):
        raise InputError(f"words takes a list of texts, such as {words.split()!r}.")
    return () if loaded and loaded.program.reads_words else [str(word) for word in words]


def _player(policy: "Policy") -> "PolicyPlayer":
    from gsruntime.best.playing import player_of

    return player_of(policy)


def _replies(
    answers: Sequence[str],
    always: Mapping[str, Sequence[str]] | None,
    words: Sequence[str],
    choose: str | None,
) -> "Answers":
    from gsruntime.odds.answer_plans import Answers

    preferred = {str(who): [x] if isinstance(x, str) else x for who, x in (always or {}).items()}
    return Answers(answers, preferred, as_answers(words), choose)
