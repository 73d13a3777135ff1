"""`Runtime`'s odds and best play. The solvers are imported when they are first asked for."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any

from gsruntime.language.loading.finder import Script
from gsruntime.language.loading.programs import Entry, ProgramCache, checked_character, load
from gsruntime.play.answering import waiting_at
from gsruntime.runtime.parts import Parts, as_answers
from gsruntime.values.errors import InputError
from gsruntime.values.kinds import WORLD, Character
from gsruntime.values.text import listed
from gsruntime.world.confinement import Confinement, limits_under
from gsruntime.world.messages import Prompt
from gsruntime.world.synchronous import refuse_async
from gsruntime.world.view import WorldView

if TYPE_CHECKING:
    from gsruntime.best.playing import Player, Policy
    from gsruntime.best.query import Players
    from gsruntime.best.result import Best
    from gsruntime.odds.answer_plans import Answers
    from gsruntime.odds.distribution import Distribution, LineOdds


class Analysis(Parts):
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
    ) -> "list[Distribution]":
        """The exact odds of the script's result, for each way of answering its prompts.

        `of` is an expression, or several, to evaluate where the script ends; `given` is one that
        must hold there. `answers` go to the first prompts; `always` gives, by character name, the
        options to prefer; `choose`, "default" or "random", answers the rest. A `policy` answers
        for its players. `words` and `confinement` are as in `start`. `keys` are supposed, not
        written. `progress` is told the share that is done.

        `within` may leave that much unresolved. `sample` estimates from that many plays, and
        `margin` from enough to be that close. With `fallback`, what is too big is tried within
        1e-9 and then estimated; `patience` scales the work spent before that, and 0 spends none.
        An estimate forks that many `workers`, or with None one for each core, where it can.
        """
        from gsruntime.odds.query import Method, Query
        from gsruntime.odds.trigger_note import note_on_triggers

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
        query = Query(loader, world, replies, given, method, played)
        series = query.series(of)
        note = note_on_triggers(query.loaded, world, (variables or {}).values())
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
        """The chance that each line runs, of the script and its modules. See `odds_series`."""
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
        return LineQuery(loader, world, replies, None, method).line_series()

    def best(
        self,
        script: Script | Entry,
        caller: Character = WORLD,
        *,
        max: "Players" = (),
        min: "Players" = (),
        hidden: str | Sequence[str] = (),
        of: str | None = None,
        never: float | Fraction | None = None,
        answers: Sequence[str] = (),
        always: Mapping[str, Sequence[str]] | None = None,
        variables: Mapping[str, object] | None = None,
        settings: Mapping[str, object] | None = None,
        keys: Mapping[Character, Mapping[str, object]] | None = None,
        progress: Callable[[float], object] | None = None,
    ) -> "Best":
        """Solve the game in which `max` wants the mean result high and `min` wants it low.

        Each is one or more characters. With `hidden` variables, a side knows only what the script
        shows it. A play that fails or never ends scores `never`. Without `never`, endless play
        scores 0, and a game in which a play can fail raises ScriptError. The rest is as in
        `odds_series`. Other people take their defaults, unless `answers` or `always` apply.
        """
        from gsruntime.best.query import BestQuery
        from gsruntime.odds.program import Program
        from gsruntime.odds.result_expression import ending

        refuse_async("progress", progress)
        last = ending(of, None, self.limits)
        loaded, inputs = load(self._programs, script, variables, settings, last)
        program, world = Program(loaded, loaded.program.main, inputs), self._supposed(caller, keys)
        world.script, world.limits = loaded.request.source.name, loaded.environment.limits
        query = BestQuery(
            program, world, (max, min), _replies(answers, always, (), "default"), progress
        )
        return query.solved([hidden] if isinstance(hidden, str) else hidden, never)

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
        self, script: Script | Entry, caller: Character = WORLD, **options: Any
    ) -> "Distribution":
        """As `odds_series`, for a script whose prompts leave only one series."""
        first, *others = self.odds_series(script, caller, **options)
        if any(each.question != first.question for each in others):
            raise InputError("Several expressions give several series. Use odds_series.")
        if others:
            labels = listed((each.label for each in (first, *others)), "and")
            raise InputError(
                f"The prompts give several series: {labels}. Pass answers, or use odds_series."
            )
        return first

    def _supposed(
        self, caller: Character, keys: Mapping[Character, Mapping[str, object]] | None
    ) -> WorldView:
        world = WorldView(self._adapter, checked_character(caller), self.limits)
        world.suppose(keys or {})
        return world


def _player(policy: "Policy") -> "Player":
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
