"""Rewrites each prompt in three steps: make a menu, pick from it, and look up the result.

The pick is a `Decision`. With hidden facts, each side also has a variable for what it has seen,
which is a digest of the events that `sides.py` describes. New events wait in the world's overlay
until the next menu, so that functions which only speak need not be inlined.
"""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from math import prod
from typing import Any, NamedTuple

from attrs import evolve

from gsruntime.best.games.sides import MAX, MIN, SIDES
from gsruntime.best.inlining import Inlined, asks, speaks
from gsruntime.best.sides import Sides, Sight, labels
from gsruntime.language.builtins.builtin import Builtin, Effect
from gsruntime.language.builtins.question import Answer, Question
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import statements_in
from gsruntime.odds.passes.statements import Decision
from gsruntime.odds.places import MOVES, moves_in
from gsruntime.odds.rewrites import reached, rewritten
from gsruntime.values.containers import new_list
from gsruntime.values.errors import InputError
from gsruntime.values.kinds import Character, Value
from gsruntime.values.source import Span
from gsruntime.values.text import printable

_MOST_PICKS = 100_000
_STEPS_PER_PICK = 5


class Offer(NamedTuple):
    """What one side is asked. If several members are asked, an option has an answer for each.

    `options` are what the script gets. `labels` are what the side is shown.
    """

    asked: str
    options: tuple[str, ...]
    default: int
    is_number: bool
    labels: tuple[str, ...] = ()


class Menu(NamedTuple):
    """The choices at one prompt. `offers` and `news` have MAX's entry and then MIN's.

    `results` is a flattened matrix, with a row for each of MAX's options and a column for each of
    MIN's. `news` has the events that each side was shown since the last menu.
    """

    results: tuple[Value, ...]
    offers: tuple[Offer | None, Offer | None] = (None, None)
    news: tuple[str, str] = ("", "")

    def offer(self, side: int) -> Offer | None:
        return self.offers[side == MIN]

    @property
    def width(self) -> int:
        return len(offer.options) if (offer := self.offer(MIN)) else 1

    def option(self, side: int, pick: int) -> int:
        return pick // self.width if side == MAX else pick % self.width


def is_a_choice(question: Question) -> bool:
    return question.kind in ("choice", "character") or bool(question.bounds)


def asks_all(statement: t.Statement) -> bool:
    return isinstance(statement, t.Perform) and statement.builtin.name == "gsAskAll"


def possible_answers(question: Question) -> Sequence[Any]:
    if question.bounds:
        return range(question.bounds[0], question.bounds[1] + 1)
    return list(dict.fromkeys(question.results))


def unsupported(span: Span | None, what: str) -> InputError:
    place = f"{span.source.name}:{span.line}: " if span else ""
    return InputError(printable(place + what))


class _Asked(Exception):
    pass


class Referee:
    """Makes the menus of one program. A subclass says how the players decide.

    `run` is any `Context` with a `world` that holds an overlay. If the referee `listens` but no
    facts are hidden, the menus have news but nothing remembers it. Each message then gets a menu of
    its own with nothing to choose, so that news never piles up.
    """

    # Whether both sides are shown the answers to a gsAskAll, once all have been given.
    shows_answers = False

    def __init__(
        self, sides: Sides, is_hidden: bool, sight: type[Sight] = Sight, *, listens: bool = False
    ) -> None:
        self.sides, self.is_hidden, self.sight = sides, is_hidden, sight(sides)
        self.listens = listens or is_hidden
        self.seen = {side: t.Variable("", str) for side in SIDES}
        # What each digest stands for: the one before it, and what was added.
        self.histories: dict[str, tuple[str, str]] = {}

    def keys(self, site: str, span: Span) -> tuple[t.Block, list[t.Expression]]:
        """Code to run before a decision, and the values that `decide` is then given."""
        return [], []

    def decide(self, site: str, run: Any, menu: Menu, *values: Value) -> int:
        raise NotImplementedError

    def weights(self, site: str, run: Any, menu: Menu, *values: Value) -> dict[int, int]:
        """Returns the weight of each pick that `decide` may give."""
        raise NotImplementedError

    def answers(self, run: Any, questions: Sequence[Question]) -> list[Sequence[Any]]:
        """The answers that each question may get."""
        return [possible_answers(x) if self.side(x) else [run.ask(x)] for x in questions]

    def offered(self, offer: Offer) -> Offer:
        """Lets a subclass change an offer before it goes on the menu."""
        return offer

    def side(self, question: Question) -> int:
        return self.sides.side(question.to) if is_a_choice(question) else 0

    def rewrite(self, program: Inlined) -> t.Function:
        def change(statement: t.Statement) -> t.Block:
            if not isinstance(statement, t.Perform):
                return [statement]
            if statement in program.sites:
                return list(self._decision(statement, program.sites[statement]))
            builtin = statement.builtin
            if self.listens and (speaks(statement) or asks(statement)):
                heard = _with_text(builtin, partial(self._watched, builtin), None)
                effect = Effect.WRITES if speaks(statement) else builtin.effect
                return [evolve(statement, builtin=evolve(heard, effect=effect))]
            return [statement]

        def with_news(statement: t.Statement) -> t.Block:
            return change(statement) + (self._news_menu(statement.span) * (statement in speaking))

        speaking = set() if self.is_hidden or not self.listens else _speaking(program.main.body)
        main = rewritten(program.main, with_news if speaking else change)
        main.body[:0] = [t.assign(each, t.literal("", main.span)) for each in self.seen.values()]
        return main

    def _news_menu(self, span: Span) -> t.Block:
        menu, pick = t.Variable("", Menu), t.Variable("", int)
        taking = op.operation(
            lambda run: Menu((0,), news=self._news(run)), name="news", effect=Effect.WRITES
        )
        passing = op.operation(abs, effect=Effect.ROLLS, table=lambda *_: ("weighted", {0: 1}))
        return [
            t.Perform(span, (menu,), (), taking),
            Decision(span, (pick,), (t.load(menu, span),), passing, ""),
        ]

    def _news(self, run: Any) -> tuple[str, str]:
        """Takes each side's waiting events out of the overlay."""
        heard = []
        for side in (MAX, MIN) if self.listens else ():
            heard.append(run.world.written(place := ("", f"heard {side}"), None) or "")
            run.world.write(place, None, None)
        return (heard[0], heard[1]) if heard else ("", "")

    def _decision(self, ask: t.Perform, site: str) -> Iterator[t.Statement]:
        span, menu, pick = ask.span, t.Variable("", Menu), t.Variable("", int)
        role = None if self.listens else "speech"
        builtin = _with_text(ask.builtin, partial(self._menu, ask.builtin), role)
        yield t.Perform(span, (menu,), ask.operands, evolve(builtin, fails=True, safe_on=None))

        def applied(function: Callable[..., Value], kind: Any, *values: Any) -> t.Expression:
            operands = (t.load(x, span) if isinstance(x, t.Variable) else x for x in values)
            operation = op.operation(function, metered=False, fails=False, name="menu")
            return t.Apply(kind, span, tuple(operands), operation)

        def learning(function: Callable[..., str], *values: t.Variable) -> Iterator[t.Statement]:
            for side, seen in self.seen.items() if self.is_hidden else ():
                yield t.assign(
                    new := t.Variable("", str), applied(partial(function, side), str, *values)
                )
                yield t.assign(seen, applied(self._learn, str, seen, new))

        yield from learning(lambda side, shown: shown.news[side == MIN], menu)
        before, values = self.keys(site, span)
        known = [t.load(each, span) for each in self.seen.values() if self.is_hidden]
        deciding = op.operation(
            partial(self.decide, site),
            name="decide",
            effect=Effect.ROLLS,
            table=lambda run, *given: ("weighted", self.weights(site, run, *given)),
        )
        yield from before
        yield Decision(span, (pick,), (t.load(menu, span), *known, *values), deciding, site)
        yield from learning(self._own_answer, menu, pick)
        if self.shows_answers and asks_all(ask):
            showing = op.operation(self._show_answers, name="answers", effect=Effect.WRITES)
            given = t.load(menu, span), t.load(pick, span)
            yield t.Perform(span, (t.Variable("", int),), given, showing)
        for target in ask.targets:
            yield t.assign(target, applied(lambda x, at: x.results[at], target.type, menu, pick))

    def _show_answers(self, run: Any, menu: Menu, pick: int) -> int:
        for side, other in (SIDES, SIDES[::-1]):
            self._show(run, side, self._own_answer(other, menu, pick) or None)
        return pick

    def _own_answer(self, side: int, menu: Menu, pick: int) -> str:
        if (offer := menu.offer(side)) is None:
            return ""
        at = menu.option(side, pick)
        return self.sight.answer(offer.options[at], offer.labels[at]) + "\0"

    def _learn(self, seen: str, news: str) -> str:
        if not news:
            return seen
        # Events are hashed one by one, so the digest does not reveal when the other side was asked.
        for event in news.split("\0")[:-1]:
            text = (seen + self.sides.impersonal(event)).encode(errors="surrogatepass")
            before, seen = seen, hashlib.blake2b(text, digest_size=12).hexdigest()
            self.remember(seen, before, event)
        return seen

    def remember(self, seen: str, before: str, event: str) -> None:
        pass

    def _show(self, run: Any, side: int, event: str | None) -> None:
        if side and event is not None:
            place = "", f"heard {side}"
            before = run.world.written(place, None) or ""
            run.world.write(place, before + event.replace("\0", "") + "\0", None)

    def _show_prompt(self, run: Any, question: Question) -> None:
        self._show(run, self.sides.side(question.to), self.sight.prompt(question))

    def _watched(self, builtin: Builtin, run: Any, *arguments: Value) -> Value:
        """Calls a builtin that speaks, or asks with no menu, and notes what each side is shown."""

        def say(kind: str, character: Character, text: str) -> None:
            audience = [character] if kind == "private" else [character, *_near(run, character)]
            for side in self.sides.among(audience):
                hearers = {each for each in audience if self.sides.side(each) == side}
                self._show(run, side, self.sight.message(kind, character, text, hearers))

        def ask(original: Callable[[Question], Value], question: Question) -> Value:
            self._show_prompt(run, question)
            return original(question)

        def act(name: str, given: Sequence[Value]) -> None:
            if name == "gsOfferWebsite":
                self._show(run, self.sides.side(given[0]), self.sight.website(*given))

        run.say, run.ask, run.act = say, partial(ask, run.ask), act
        try:
            return builtin.function(run, *arguments)
        finally:
            del run.say, run.ask, run.act

    def _menu(self, builtin: Builtin, run: Any, *arguments: Value) -> Menu:
        def caught(original: Callable[[Any], Value], given: Any) -> Value:
            questions = [given] if isinstance(given, Question) else given
            if any(map(self.side, questions)):
                raise _Asked(questions)
            if self.listens and isinstance(given, Question):
                self._show_prompt(run, given)
            return original(given)

        run.ask, run.ask_together = partial(caught, run.ask), partial(caught, run.ask_together)
        try:
            return Menu((builtin.function(run, *arguments),), news=self._news(run))
        except _Asked as asked:
            (questions,) = asked.args
        finally:
            del run.ask, run.ask_together
        if questions[0].together == "first":
            what = "Best play cannot tell who wins the race of a gsAskFirst. gsAskAll would do."
            raise unsupported(run.site, what)
        return self._offered(run, questions, self.answers(run, questions))

    def _offered(
        self, run: Any, questions: Sequence[Question], answers: list[Sequence[Any]]
    ) -> Menu:
        sizes = (x.stop - x.start if isinstance(x, range) else len(x) for x in answers)
        if (count := prod(sizes)) > _MOST_PICKS:
            raise unsupported(run.site, f"This prompt has more than {_MOST_PICKS:,} answers.")
        run.pay(_STEPS_PER_PICK * count * len(questions))
        members = {
            side: [at for at, x in enumerate(questions) if self.side(x) == side]
            for side in (MAX, MIN, 0)
        }
        order = [at for each in members.values() for at in each]
        picks = product(*(answers[at] for at in order))
        results: list[Value]
        if questions[0].together:
            results = [
                new_list(run, [x for _, x in sorted(zip(order, y, strict=True))]) for y in picks
            ]
        else:
            results = [int(x) if questions[0].bounds else x for (x,) in picks]
        hers, his = (
            self._offer(
                [questions[at] for at in members[side]], [answers[at] for at in members[side]]
            )
            for side in SIDES
        )
        for at in order if self.listens else ():
            self._show_prompt(run, questions[at])
        return Menu(tuple(results), (hers, his), self._news(run))

    def _offer(
        self, questions: Sequence[Question], answers: Sequence[Sequence[Answer]]
    ) -> Offer | None:
        if not questions:
            return None
        options = _joined(answers)
        default = " + ".join(str(each.default) for each in questions)
        pairs = zip(questions, answers, strict=True)
        offer = Offer(
            " + ".join(str(each.to) for each in questions),
            options,
            options.index(default) if default in options else 0,
            bool(questions[0].bounds),
            _joined([labels(*pair) for pair in pairs]),
        )
        return self.offered(offer)


def _near(run: Any, character: Character) -> Sequence[Character]:
    """Those who hear a character speak, after the moves that this play has made."""
    if not (text := run.world.written(MOVES, None)):
        return list(run.adapter.near(character))
    is_gone = moves_in(text).places.get(character, "") is None
    return [] if is_gone else list(run.layout().near(character))


def _joined(answers: Sequence[Sequence[Answer]]) -> tuple[str, ...]:
    return tuple(" + ".join(map(str, each)) for each in product(*answers))


def _speaking(body: t.Block) -> set[t.Statement]:
    """Finds the messages, and the calls that may send one, which a prompt may follow."""
    end = max((at for at, x in enumerate(body, 1) if any(map(asks, statements_in([x])))), default=0)
    found = set()
    for statement in statements_in(body[:end]):
        called = reached(statement.function) if isinstance(statement, t.Call) else []
        inside = statements_in(x for each in called for x in each.body)
        if speaks(statement) or any(map(speaks, inside)):
            found.add(statement)
    return found


def _with_text(builtin: Builtin, function: Callable[..., Value], role: str | None) -> Builtin:
    """Copies a builtin with a new function, and a new role for its `text` parameter.

    Odds do not compute a text whose role is "speech".
    """
    parameters = (x._replace(role=role) if x.name == "text" else x for x in builtin.parameters)
    return evolve(builtin, function=function, parameters=tuple(parameters))
