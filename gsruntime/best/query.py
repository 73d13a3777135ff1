"""Checks the options of `Runtime.best`, and gives a `Best` or an error that says what to change."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from math import isnan
from typing import Any

from gsruntime.best.exploring import FAILED
from gsruntime.best.game import SolvedGame
from gsruntime.best.games.sides import MAX, MIN
from gsruntime.best.inlining import asks
from gsruntime.best.leak_warnings import shown_secrets
from gsruntime.best.menus import asks_all, is_a_choice, unsupported
from gsruntime.best.peeking import unseen_facts
from gsruntime.best.result import Best
from gsruntime.best.sides import Sides
from gsruntime.language.builtins.question import Question
from gsruntime.language.ir.walk import statements_in
from gsruntime.odds.analysis import Analysis
from gsruntime.odds.answer_plans import AnswerPlan, Answers
from gsruntime.odds.budget import Progress, TooBig
from gsruntime.odds.context import Reader
from gsruntime.odds.program import Program
from gsruntime.odds.rewrites import reached
from gsruntime.values.collector import collector_paused
from gsruntime.values.errors import InputError, Problem, ScriptError
from gsruntime.values.kinds import Character, Value
from gsruntime.values.limits import breach
from gsruntime.values.source import Span
from gsruntime.values.text import listed, printable, quoted

Players = Character | str | Iterable[Character | str]


def characters_of(world: Reader, given: Players) -> list[Character]:
    found = []
    for each in [given] if isinstance(given, Character | str) else given:
        if (character := each if isinstance(each, Character) else world.adapter.find(each)) is None:
            raise InputError(printable(f"There is no character named {quoted(str(each))}."))
        found.append(character)
    return found


def _open_answers(span: Span, unseen: Mapping[int, Sequence[str]]) -> Problem:
    names = next(iter(unseen.values()))
    message = "Best play takes these answers to be turned face up, but the script never shows them."
    hint = f"Tell the players what was chosen. If it is secret, add {names[0]} to --hidden."
    return Problem("warning", message, span, printable(hint))


class _Timeless(Analysis):
    """A game's states and a policy's tables have no clock, so a game that needs one is refused."""

    def _check_clock(self) -> None:
        if self._has_waited and self._has_read_time:
            raise InputError(
                "Best play cannot follow the clock, and this game both calls gsWait and depends on "
                "the time, as an effect or a cooldown does. Count its turns in a variable."
            )


class BestQuery:
    def __init__(
        self,
        program: Program,
        world: Reader,
        players: tuple[Players, Players],
        answers: Answers,
        progress: Progress | None,
    ) -> None:
        self.program, self.world, self.progress = program, world, progress
        hers, his = (characters_of(world, each) for each in players)
        if both := set(hers) & set(his):
            raise InputError(printable(f"{both.pop()} cannot be on both sides."))
        if not hers and not his:
            raise InputError("Name who chooses, with --max NAME or --min NAME.")
        self.players = dict.fromkeys(hers, MAX) | dict.fromkeys(his, MIN)
        self.sides = Sides(world.caller, program.main.parameters, program.inputs, {})
        self.sides.by_role = {self.sides.role(each): side for each, side in self.players.items()}
        self.others, self.asked = AnswerPlan(answers, ()), dict[str, None]()
        # What each side's choices would rest on, if it could see it.
        self.unseen: dict[str, tuple[str, ...]] = {}

    def _analysis(self) -> Analysis:
        loaded, limits = self.program.loaded, self.world.limits
        budget = limits.analysis_steps, limits.analysis_states
        analysis = _Timeless(
            self.world, loaded.constants, loaded.odds_plans, *budget, self.progress
        )
        analysis.answer = self._answer
        return analysis

    def _answer(self, run: Any, question: Question) -> Value:
        if is_a_choice(question) and self.sides.side(question.to):
            raise unsupported(
                run.site,
                "Best play cannot follow a prompt inside a command, or in recursion that has work "
                "left afterwards. A loop would do, or a call whose result is returned as it is.",
            )
        self.asked[str(question.to)] = None
        return self.others(run, question)

    def solved(
        self, hidden: Sequence[str], never: float | Fraction | None, all_knowing: bool = False
    ) -> Best:
        main = self.program.main
        if hidden and all_knowing:
            raise InputError("Nothing is hidden from all-knowing players. Give only one of those.")
        if never is not None and isnan(never):
            raise InputError("never must be a number.")
        if not any(asks(x) for function in reached(main) for x in statements_in(function.body)):
            message = "The script has no prompts, so nobody chooses. gsr odds gives its odds."
            raise InputError(message, code="no prompts")
        warnings, game = shown_secrets(main, hidden), None
        options = self.program, self.sides, never, self._analysis
        try:
            with collector_paused():
                game = SolvedGame(*options, is_hidden=bool(hidden), all_knowing=all_knowing)
                game.solve()
                unseen = {} if hidden or all_knowing else unseen_facts(game)
                together = next(filter(asks_all, game.inlined.sites), None)
                if unseen and together and not unseen_facts(game, shows_answers=True):
                    warnings.append(_open_answers(together.span, unseen))
                elif unseen:
                    self.unseen = {self._names(side): names for side, names in unseen.items()}
                    if game.may_ask_for_ever():
                        raise TooBig("states")
                    game = SolvedGame(*options, is_hidden=True)
                    game.solve()
                if game.needs_its_noise():
                    game = SolvedGame(*options, is_hidden=True, keeps_noise=True)
                    game.solve()
        except TooBig as too_big:
            raise self._too_big(game, too_big) from None
        except RecursionError:
            raise ScriptError(breach(self.world.limits, "nesting").at(main.span)) from None
        self.others.check_answers_were_used()
        best = Best(
            game,
            [*warnings, *self._unasked(game), *self._unused_answers()],
            partial(self._too_big, game),
            self.unseen,
        )
        if game.is_unbounded and best.never_ends:
            raise InputError("Best play may never end, so with an infinite never it has no value.")
        return best

    def _names(self, side: int) -> str:
        return listed([str(each) for each, own in self.players.items() if own == side], "and")

    def _unasked(self, game: SolvedGame) -> list[Problem]:
        idle = [str(each) for each, side in self.players.items() if side not in game.sides_asked]
        if game.sides_asked:
            message = idle and f"{listed(idle, 'and')} never has a choice."
            return [Problem("warning", message, code="no choice")] if message else []
        if game.reaches(FAILED):
            raise ScriptError(next(iter(game.explorer.evaluator.failures)))
        others = f" It asks {listed(self.asked, 'and')}." if self.asked else ""
        raise InputError(printable(f"The script never gives {listed(idle)} a choice.{others}"))

    def _unused_answers(self) -> Iterator[Problem]:
        unused = self.others.unused()
        for text in unused.answers:
            yield Problem("warning", f"No prompt took the answer {quoted(text)}.")
        for name, texts in self.others.answers.always.items():
            if unused.has_all(name, texts):
                wanted = listed(map(quoted, texts))
                yield Problem("warning", f"{name} is never offered {wanted}.")

    def _too_big(self, game: SolvedGame | None, too_big: TooBig) -> ScriptError:
        hint = "Make a number smaller with --set, or ask about less with --of."
        name, limits = f"analysis_{too_big.what}", self.world.limits
        if self.unseen:
            facts = "; ".join(
                f"{listed(names, 'and')}, which {who} may not know"
                for who, names in self.unseen.items()
            )
            message = (
                f"The best choice rests on {facts}. With that hidden, every history is a state, "
                f"and the game is too big to solve within the {name} limit."
            )
            hint = "Show it in the prompt, or use --all-knowing to let the players see everything."
            return ScriptError(
                Problem("limit", printable(message), None, hint, code="unseen facts")
            )
        if game and game.kept:
            hint = (
                f"Some play never ends or fails, and scores the same whatever {listed(game.kept)} "
                "has come to. If that is the worst of all results, set --never to inf or -inf."
            )
        elif game and game.referee.is_hidden:
            hint += " With --hidden, every history is a state, so play must end in a few moves."
        problem = too_big.problem(name, getattr(limits, name), self.program.main.span, hint)
        cause = problem.message.partition("limit: ")[2]
        message = f"The game is too big to solve within the {name} limit: {cause}"
        return ScriptError(Problem("limit", message, problem.span, hint, code="too big"))
