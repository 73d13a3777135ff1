"""The interface between a builtin and the run that calls it.

`Context` is everything that a builtin can ask of a run. Play and odds each implement it, which is
why one definition of a builtin serves both. A test's run also implements `TestControls`.
"""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import Literal, TypeVar

from gsruntime.language.builtins.question import Question as Question
from gsruntime.values.dice.notation import (
    STEPS_PER_PARSED_CHARACTER,
    Unclear,
    clear_notation,
    parse_notation,
    suggesting,
)
from gsruntime.values.dice.tree import Notation
from gsruntime.values.errors import Fault, UnreadableRun
from gsruntime.values.kinds import Avatar, Character, Value
from gsruntime.values.limits import Limits, Meter, breach
from gsruntime.values.source import Span
from gsruntime.values.text import loosely, printable, quoted
from gsruntime.world.catalogue import Catalogue
from gsruntime.world.host import HostAdapter
from gsruntime.world.layout import Layout

T = TypeVar("T")

_MATCHED_AT_ONCE = 4096


class Context(Meter):
    """One run, as builtins see it. Compiled code sets `site` before a prompt or a gsDebug."""

    site: Span | None = None
    # Those whom confined code spawned itself. It may edit them until the host can be asked.
    own_spawns: frozenset[Character] = frozenset()

    def __init__(
        self, limits: Limits, adapter: HostAdapter, caller: Character, script: str
    ) -> None:
        Meter.__init__(self, limits)
        self.adapter, self.caller = adapter, caller
        # A replay sets `may_write` by what its journal holds, and then back to the host's.
        guard = adapter.write_guard
        self.may_write = self.hosts_may_write = guard.for_run(caller, script) if guard else None
        self.notations: dict[str, Notation] = {}

    @property
    def replaying(self) -> bool:
        return False

    @cached_property
    def catalogue(self) -> Catalogue:
        """The game's catalogue. Read it inside `observe`, or a replay could see other values."""
        return self.adapter.catalogue()

    def avatar(self) -> Avatar:
        return self.player(self.caller) or Avatar(self.caller.id, self.caller.name)

    def player(self, character: Character) -> Avatar | None:
        return self.observe("player", lambda who: self.adapter.player(who) or 0, character) or None

    def unix_time(self) -> int:
        return int(self.observe("time", self.adapter.now))

    def notation(self, text: str) -> Notation:
        """Parse dice notation. Each run pays for the parse once, even if it is already cached."""
        self.pay_characters(len(text))
        known = self.notations.get(text)
        if known and not (known.doubt and self._refuses_unclear_roll()):
            return known
        self.pay(len(text) * STEPS_PER_PARSED_CHARACTER)
        try:
            found = self.notations[text] = known or parse_notation(text, self.limits)
            if found.doubt and (known or self._refuses_unclear_roll()):
                raise Unclear(text, *found.doubt)
        except Unclear:
            with suggesting(partial(clear_notation, limits=self.limits, typed=True)):
                raise
        return found

    def _refuses_unclear_roll(self) -> bool:
        """Whether to refuse ambiguous dice notation, which a new roll always does.

        Each refusal is journalled. A replay that finds none is of a run that rolled those dice.
        """
        try:
            return bool(self.observe("unclear", lambda: 1))
        except UnreadableRun:
            return False

    def pay_for_matching(self, *texts: str) -> None:
        """Pay for normalising names or answers, which can turn one character into 18."""
        for text in texts:
            if not text.isascii():
                for start in range(0, len(text), _MATCHED_AT_ONCE):
                    piece = text[start : start + _MATCHED_AT_ONCE]
                    self.pay_items(len(loosely(piece)) - len(piece))

    def folded_key(self, key: str) -> str:
        if len(key) > self.limits.key_length:
            raise breach(self.limits, "key_length")
        return key.casefold()

    def check_write(self, character: Character, key: str) -> None:
        if not key.strip() or not key.isprintable():
            raise Fault(f"{quoted(printable(key))} cannot be the name of a key.")
        if self.may_write and not self.observe("may", self.may_write, character, key):
            raise Fault(f"Scripts may not change {key} of {character}.")

    def roll(self, low: int, high: int) -> int:
        """Roll a die or a gsRand. A test can fix the result."""
        raise NotImplementedError

    def draw(self, count: int) -> int:
        """Draw a number from 0 to `count - 1`, for any other kind of chance."""
        raise NotImplementedError

    def own_key(self, character: Character, key: str) -> str | None:
        raise NotImplementedError

    def default_key(self, key: str) -> str | None:
        raise NotImplementedError

    def base_key(self, character: Character, key: str) -> str | None:
        own = self.own_key(character, key)
        return self.default_key(key) if own is None else own

    def may_have_bonuses(self, character: Character) -> bool:
        """Whether the character has a key for effects or groups. Read one of its keys first."""
        raise NotImplementedError

    def may_have_effects(self, character: Character) -> bool:
        """Odds return False when they can, since reading the clock may multiply their states."""
        return True

    def with_own_rights(self, read: Callable[..., T], character: Character, key: str) -> T:
        """Call `read(run, character, key)` unconfined, to find the bonus to a readable key."""
        return read(self, character, key)

    def key_names(self, character: Character) -> Iterable[str]:
        """For hints in errors only: this is not journalled."""
        return (*self.adapter.keys(character), *self.adapter.defaults())

    def set_key(self, character: Character, key: str, value: str | None) -> None:
        raise NotImplementedError

    def set_sum(self, character: Character, key: str, value: str) -> None:
        """Write the result of an addition. Undoing it subtracts, so others' additions are kept."""
        self.set_key(character, key, value)

    def check_unchanged(self, character: Character, key: str) -> None:
        """Fail with a conflict if another run has changed the key since this one read it."""

    def observe(
        self, name: str, read: Callable[..., object], *arguments: object, steady: bool = False
    ) -> Value:
        """Return `read(*arguments)`, and journal the result so that a replay gets the same.

        If `steady`, the result must still be the same at the commit.
        """
        raise NotImplementedError

    def layout(self) -> Layout:
        """Who is where, after this run's moves. It is not journalled: see `survey`."""
        return Layout(self.adapter)

    def survey(self, name: str, read: Callable[..., object], *arguments: object) -> Value:
        """As a steady `observe`, of `read(self.layout(), *arguments)`."""
        return self.observe(name, partial(read, self.layout()), *arguments, steady=True)

    def spawn(self, template: str, place: str) -> Character:
        """Make a character from a template that exists, in a place that exists."""
        raise Fault("A character cannot be spawned here.")

    def relocate(self, character: Character, place: str | None) -> None:
        """Put the character in a place that exists. With None, destroy it."""
        raise Fault("A character cannot be moved or destroyed here.")

    @property
    def unconfined(self) -> "Context":
        """The run with the game's own rights, for a builtin that has checked the script's."""
        return self

    def authors(self) -> list[Character]:
        """Those who answer for a confined script. A trusted one has none."""
        return []

    def require_sight(self, place: str) -> None:
        """Fail if the code is confined and may not look at this place."""

    def say(self, kind: Literal["say", "hud", "private"], character: Character, text: str) -> None:
        raise NotImplementedError

    def mark_untrusted(self) -> None:
        """Mark the message just sent as worded by a confined script."""

    def act(self, name: str, arguments: Sequence[Value]) -> None:
        """Have the host's function of this name called after the commit."""
        raise NotImplementedError

    def is_refused(
        self,
        owners: Callable[[], Iterable[Character]],
        event: str,
        target: Character,
        fields: Mapping[str, str | int],
    ) -> bool:
        """Run the owners' `before` triggers on what `target` is about to do."""
        raise NotImplementedError

    def require_change(self, character: Character, key: str) -> None:
        """Fail if the code is confined and may not change this key."""

    def require_speech(self, kind: str, character: Character) -> None:
        """Fail if the code is confined and may not send this kind of message for the character."""

    def require_command(self) -> None:
        """Fail if the code is confined and may not give a game command as the caller."""

    def begin_trusted_call(self, most: int) -> bool:
        """Counts a confined run's call of trusted code. False if it has already made `most`."""
        raise NotImplementedError

    def make_final(self) -> None:
        """What the run has done so far will be committed, even if it goes on to fail."""

    def debug(self, value: Value) -> None:
        """Record a gsDebug value. Only play keeps it."""

    def offered(self, character: Character) -> tuple[Sequence[Character], int]:
        """Whom the character may pick at a prompt, and how many they are."""
        # A replay has the answer, and needs only the size of a crowd to take the same steps.
        near = () if self.replaying else tuple(self.layout().near(character))
        if self.adapter.visible:
            near = tuple(self.adapter.visible([*near]))
        self.pay(count := self.observe("offered", len, near))
        return near, count

    def ask(self, question: Question) -> Value:
        raise NotImplementedError

    def ask_together(self, questions: Sequence[Question]) -> list[str]:
        """Return an answer to each question, given without knowledge of the other answers.

        This default asks them in turn. If the first answer wins, all the other answers are blank.
        """
        answers = [""] * len(questions)
        for at, question in enumerate(questions):
            answers[at] = str(self.ask(question))
            if answers[at] and question.together == "first":
                break
        return answers


class TestControls:
    """What the gsTest builtins can ask of a test's run."""

    rolls: deque[int]
    chances: deque[int]
    picks: deque[Value]
    answers: deque[str]
    expected_failure: str | None
    plays: int

    def fixed_chance(self, times: int, out_of: int) -> int:
        """The next of `chances`, which must be possible."""
        raise NotImplementedError

    def fixed_pick(self, possible: Sequence[Value]) -> Value:
        """The one of these that equals the next of `picks`."""
        raise NotImplementedError

    def take_said(self) -> list[str]:
        raise NotImplementedError

    def fire(self, owner: Character, event: str, fields: Mapping[str, Value]) -> None:
        raise NotImplementedError

    def add_character(self, name: str, keys: Mapping[str, str]) -> Character:
        raise NotImplementedError

    def play(
        self, script: str, caller: Character, constants: Mapping[str, Value], words: Sequence[str]
    ) -> Value:
        raise NotImplementedError
