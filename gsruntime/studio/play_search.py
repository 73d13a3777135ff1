"""Finds a play that ends with a given outcome, by trying one seed after another.

Making a world and compiling the script cost far more than a play. So one world is used for many
tries, and each try's changes are undone. A find counts only if it also happens in a new world.
"""

import random
import time
from collections.abc import Iterator
from itertools import count

from attrs import frozen

from gsruntime import InputError, Prompt, Run, ScriptError, Session, SliceRecord, Source, as_text
from gsruntime.studio.playing import MOST_UNATTENDED, Game, answer_for
from gsruntime.studio.snapshot import Snapshot

# Processor time, so that a busy machine makes as many tries as an idle one.
SECONDS = 8
_SECONDS_BETWEEN_REPORTS = 0.25


@frozen
class Wanted:
    """A bar of the Odds chart: its outcome as GS shows it, and the question that was asked."""

    outcome: str
    of: str | None = None
    given: str | None = None
    answers: tuple[str, ...] = ()
    choose: str | None = None

    def __str__(self) -> str:
        condition = f", given {self.given}" if self.given else ""
        return f"{self.of or 'the result'} is {self.outcome}{condition}"


@frozen
class Search:
    """How far a search has come. `seed` is None until a play is found."""

    tries: int
    fraction: float
    seed: int | None = None
    answers: tuple[str, ...] = ()


class Try:
    """One play, whose prompts are answered as the bar's series answered them."""

    def __init__(self, game: Game, wanted: Wanted, seed: int) -> None:
        self.game, self.wanted, self.seed = game, wanted, seed
        self.answers: list[str] = []
        self._source = game.script
        self._chance = random.Random(f"answers {seed}")
        self._unused = [*wanted.answers]
        self._chosen: dict[object, str] = {}

    def is_wanted(self, *, quickly: bool = False) -> bool:
        """`quickly` answers without waiting, which saves replaying the run at each prompt."""
        game, wanted = self.game, self.wanted
        session, npc = Session(game.runtime, game.caller), self._choice if quickly else None
        last = session.enter(self._source, seed=self.seed, settings=game.settings, npc=npc)
        for at, run in enumerate(game.slices(last, self._answer)):
            last = run if run.id == last.id else last
            if at > MOST_UNATTENDED:
                return False
        if last.status != "done":
            return False
        session.keep(last)
        if wanted.given and self._ask(session, f"!({wanted.given}\n)") != "0":
            return False
        # A script with no `return` gives 0, but in a session it gives nothing.
        result = as_text(0 if last.value is None else last.value)
        outcome = self._ask(session, wanted.of) if wanted.of else result
        return outcome == wanted.outcome

    def _ask(self, session: Session, expression: str) -> str | None:
        # A session keeps variables, but reads the constants again, so they need their settings.
        names = {each.name for each in session.definitions}
        settings = self.game.settings.items()
        kept = {name: x for name, x in settings if name.rstrip("+-=") in names or "." in name}
        entry = session.script(Source(expression, "<of>", self._source.folder, entry=True))
        seed = self._chance.getrandbits(32)
        try:
            run = self.game.runtime.start(entry, session.caller, settings=kept, seed=seed)
        except ScriptError:
            # This play ended before it gave a value to a variable that the expression reads.
            return None
        return as_text(run.value) if run.status == "done" else None

    def _answer(self, prompt: Prompt) -> Run | None:
        assert prompt.to
        self.answers.append(self._choice(prompt))
        return self.game.runtime.answer(prompt.id, self.answers[-1], prompt.to)

    def _choice(self, prompt: Prompt) -> str:
        # A series has one answer for each place that asks, in the order that they first ask.
        asked = prompt.to, prompt.options, prompt.bounds
        fitting = [x for x in (*self._unused, *self.wanted.answers) if _fits(prompt, x)]
        if fitting and asked not in self._chosen:
            self._chosen[asked] = fitting[0]
            if fitting[0] in self._unused:
                self._unused.remove(fitting[0])
        if asked in self._chosen:
            return self._chosen[asked]
        if self.wanted.choose != "default" and prompt.bounds:
            return str(self._chance.randint(*prompt.bounds))
        if self.wanted.choose != "default" and prompt.options:
            return answer_for(prompt, self._chance.randrange(len(prompt.options)))
        if prompt.default is not None:
            return prompt.default
        return str(prompt.bounds[0]) if prompt.bounds else next(iter(prompt.options), "")


def _fits(prompt: Prompt, answer: str) -> bool:
    if prompt.bounds:
        low, high = prompt.bounds
        return answer.removeprefix("-").isdecimal() and low <= int(answer) <= high
    is_pass = prompt.together == "first" and not answer
    return prompt.kind == "text" or answer in prompt.options or is_pass


def _watched(snapshot: Snapshot) -> tuple[Game, list[SliceRecord]]:
    game, records = Game(snapshot), list[SliceRecord]()
    game.runtime.on_slice(records.append)
    return game, records


def _undo(game: Game, records: list[SliceRecord]) -> bool:
    """Take back a try's changes. Returns False if that cannot be done."""
    if game.runtime.runs():
        return False
    try:
        for run in dict.fromkeys(x.run for x in reversed(records) if x.changes):
            game.runtime.log.undo(run)
    except InputError:
        return False
    records.clear()
    return True


def search(snapshot: Snapshot, wanted: Wanted, first_seed: int) -> Iterator[Search]:
    """Yield the progress now and then. The last item has the seed, if one was found."""
    started = reported = time.process_time()
    game, records = _watched(snapshot)
    for tries, seed in enumerate(count(first_seed), 1):
        is_found = Try(game, wanted, seed).is_wanted(quickly=True)
        if is_found and (again := Try(Game(snapshot), wanted, seed)).is_wanted():
            yield Search(tries, 1, seed, tuple(again.answers))
            return
        if is_found or not _undo(game, records):
            game, records = _watched(snapshot)
        now = time.process_time()
        if now - reported > _SECONDS_BETWEEN_REPORTS or now - started > SECONDS:
            reported = now
            yield Search(tries, min(1, (now - started) / SECONDS))
        if now - started > SECONDS:
            return
