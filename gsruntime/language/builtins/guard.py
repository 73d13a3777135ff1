"""Enforces a confinement while a script runs.

A builtin reaches the world only through its `Context`. In confined code it gets a `Guard` instead,
which checks each read, write, message, prompt and act, and then passes it on to the real context.
The same guard therefore serves play, replay and odds. It refuses whatever it does not recognise.

A decision depends only on the rules, on who is near and on the host's ranks. It never depends on a
key's value, so a refusal reveals nothing about that key.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeVar

from attrs import evolve

from gsruntime.language.builtins.builtin import Builtin, Trait
from gsruntime.language.builtins.context import Context, Question
from gsruntime.language.builtins.people import get_character, is_character
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Character, Container, Map, Value
from gsruntime.values.text import counted, printable, shorten
from gsruntime.world.confinement import (
    Confinement,
    Rules,
    always_allows,
    is_anothers,
    matches,
    read_rules,
)
from gsruntime.world.keys import PLACE
from gsruntime.world.layout import Layout

T = TypeVar("T")

# The clock, the catalogue and the characters' names are open to all.
_PUBLIC = frozenset(("time", "entry", "entries", "catalogue size", "find", "unclear"))
# Asking the host about a character needs the right to read the key of this name.
_AS_KEYS = {
    **dict.fromkeys(("near", "place"), PLACE),
    **dict.fromkeys(("player", "is player"), "gs.player"),
    "online": "gs.online",
}
_SPEECH = {"say": "speak as", "hud": "narrate for", "private": "speak to"}


def forbidden(what: str, hint: str | None = None) -> Fault:
    """The fault for something that a confinement forbids. gsAPI cannot catch this kind."""
    return Fault(f"This script is confined, and may not {printable(what)}.", hint, "confined")


def guarded(builtin: Builtin, confinement: Confinement) -> Builtin:
    """Put a builtin behind a guard. A guard can refuse, so odds must not drop the call."""
    inner, may_act = builtin.function, Trait.NEEDS_OWN_GRANT in builtin.traits

    def function(run: Context, *arguments: Value) -> Value:
        return inner(Guard(run, confinement, may_act), *arguments)

    return evolve(builtin, function=function, fails=True, safe_on=None)


def without_hints(builtin: Builtin) -> Builtin:
    """Remove the hints from a builtin's errors, which could name keys to a stranger."""
    inner = builtin.function

    def function(run: Context, *arguments: Value) -> Value:
        try:
            return inner(run, *arguments)
        except Fault as fault:
            if fault.kind != "runtime":
                raise
            raise Fault(fault.message) from None

    return evolve(builtin, function=function)


def check_actor(what: str, run: Context, actor: Character) -> None:
    if actor.id != run.caller.id:
        raise forbidden(f"run {what} as {actor}", "It may act only as its CALLER.")


def enter_trusted(
    rules: Confinement, what: str, takes_names: bool, run: Context, *arguments: Value
) -> None:
    """Check the characters passed to trusted code, and count the call.

    A command `takes_names`: its arguments are texts, and any of them may name a character.
    """
    guard, values = Guard(run, rules), [*arguments]
    # These rules refuse nobody, so skip the name lookups, which would add to the journal.
    if not rules.authors and {"anyone", "world"} <= {whom for whom, _ in rules.trusted_on}:
        values = []
    for value in values:
        run.pay(1)
        if isinstance(value, Container):
            values += value.items.values() if isinstance(value, Map) else value.items
        elif takes_names and type(value) is str and is_character(run, value):
            values.append(get_character(run, value))
        elif isinstance(value, Character):
            if not guard.allows(rules.trusted_on, value, what):
                raise forbidden(f"run {what} on {value}", "Its confinement says whom it may reach.")
            guard.check_rank(f"run {what} on", value)
    guard.check_rank(f"run {what} as", run.caller)
    if not run.begin_trusted_call(rules.trusted_calls):
        most = counted(rules.trusted_calls, "call")
        raise forbidden(f"run {what} here", f"One run may make {most} of the game's trusted code.")


def refuse_command(name: str, run: Context) -> None:
    raise forbidden(f"run the command {name}")


class Guard(Context):
    def __init__(self, run: Context, confinement: Confinement, may_act: bool = False) -> None:
        # It shares the run's meter, and has no state of its own.
        self._run, self._rules, self._may_act = run, confinement, may_act
        self.limits, self.steps, self.notations = run.limits, run.steps, run.notations
        self.adapter, self.caller = run.adapter, run.caller

    @property
    def replaying(self) -> bool:
        return self._run.replaying

    def allows(self, rules: Rules, character: Character, name: str) -> bool:
        if always_allows(rules, self.caller, character, name):
            return True
        fitting = {whom for whom, patterns in rules if matches(patterns, name)}
        # Journalled, so that a replay gets the same verdict after people have moved.
        if "near" in fitting and self._run.survey("is near", self._is_near, character):
            return True
        return "editable" in fitting and self._is_editable(character)

    def _is_editable(self, character: Character) -> bool:
        ids = self._rules.authors
        return bool(ids and self._run.observe("may edit", self._may_edit, character, steady=True))

    def _authors(self) -> list[Character]:
        """The script's authors. One who has left the game is represented by their id."""
        find: Callable[..., Character | None] = self.adapter.host.find
        return [find(id=each) or Character(each, each) for each in self._rules.authors]

    def _may_edit(self, character: Character) -> int:
        ask = self.adapter.may_edit
        return int(
            all(x.id == character.id or (ask and ask(x, character)) for x in self._authors())
        )

    def _outranks(self, character: Character) -> int:
        ask = self.adapter.outranks
        return int(any(ask and ask(character, each) for each in self._authors()))

    def check_rank(self, what: str, character: Character) -> None:
        """Refuse to act on or for anyone who outranks an author, whatever the rules allow."""
        ids = self._rules.authors
        if ids and self._run.observe("outranks", self._outranks, character, steady=True):
            raise forbidden(f"{what} {character}", "They outrank the script's author.")

    def _is_near(self, layout: Layout, character: Character) -> int:
        return int(character in layout.near(self.caller))

    @property
    def unconfined(self) -> Context:
        return self._run

    def authors(self) -> list[Character]:
        return self._authors() or [self.caller]

    def require_sight(self, place: str) -> None:
        """It may look at its caller's place, and at others only if it may know where anyone is."""
        if any(whom == "anyone" and matches(x, PLACE) for whom, x in self._rules.read):
            return
        if self.survey("place", Layout.place_of, self.caller) != place:
            raise forbidden("look at another place than its CALLER's")

    def layout(self) -> Layout:
        raise forbidden("see where everyone is")

    def spawn(self, template: str, place: str) -> Character:
        if not self._may_act:
            raise forbidden("spawn a character")
        character = self._run.spawn(template, place)
        self._run.own_spawns |= {character}
        return character

    def relocate(self, character: Character, place: str | None) -> None:
        raise forbidden(f"move or destroy {character}")

    def survey(self, name: str, read: Callable[..., object], *arguments: Any) -> Value:
        if name == "place":
            self._check_read(arguments[0], PLACE)
        self._check_observation(name, arguments)
        return self._run.survey(name, read, *arguments)

    def _check_read(self, character: Character, key: str) -> None:
        if not self.allows(read_rules(self._rules, key), character, self.folded_key(key)):
            raise forbidden(f"read {shorten(key)} of {character}")

    def require_change(self, character: Character, key: str) -> None:
        if not self.allows(self._rules.write, character, self.folded_key(key)):
            raise forbidden(f"change {shorten(key)} of {character}")
        self.check_rank(f"change {shorten(key)} of", character)

    def require_speech(self, kind: str, character: Character) -> None:
        if not self.allows(self._rules.speak, character, kind):
            raise forbidden(f"{_SPEECH[kind]} {character}")
        if kind == "say":
            self.check_rank(_SPEECH[kind], character)

    def require_command(self) -> None:
        if self._rules.authors and not self._is_editable(self.caller):
            hint = "The script's author may not edit them."
            raise forbidden(f"give a command for {self.caller}", hint)
        self.check_rank("give a command for", self.caller)

    def _check_prompt(self, kind: str, character: Character | None) -> None:
        if character is not None and not self.allows(self._rules.prompt, character, kind):
            raise forbidden(f"prompt {character}")

    def own_key(self, character: Character, key: str) -> str | None:
        self._check_read(character, key)
        return self._run.own_key(character, key)

    def base_key(self, character: Character, key: str) -> str | None:
        """A default can be read only as the value of a key that the script may read."""
        self._check_read(character, key)
        return self._run.base_key(character, key)

    def may_have_bonuses(self, character: Character) -> bool:
        return self._run.may_have_bonuses(character)

    def with_own_rights(self, read: Callable[..., T], character: Character, key: str) -> T:
        self._check_read(character, key)
        try:
            return read(self._run, character, key)
        except Fault as fault:
            if fault.kind != "runtime":
                raise
            raise Fault(f"The effects or groups of {character} cannot be read.") from None

    def key_names(self, character: Character) -> Iterable[str]:
        names, rules, caller = self._run.key_names(character), self._rules, self.caller
        return [x for x in names if always_allows(read_rules(rules, x), caller, character, x)]

    def set_key(self, character: Character, key: str, value: str | None) -> None:
        self.require_change(character, key)
        self._run.set_key(character, key, value)

    def set_sum(self, character: Character, key: str, value: str) -> None:
        self.require_change(character, key)
        self._run.set_sum(character, key, value)

    def check_unchanged(self, character: Character, key: str) -> None:
        self._check_read(character, key)
        self._run.check_unchanged(character, key)

    def observe(
        self, name: str, read: Callable[..., object], *arguments: Any, steady: bool = False
    ) -> Value:
        self._check_observation(name, arguments)
        return self._run.observe(name, read, *arguments, steady=steady)

    def _check_observation(self, name: str, arguments: Sequence[Any]) -> None:
        if name not in _PUBLIC:
            if name not in (*_AS_KEYS, "permission"):
                raise forbidden(f"ask the host for {name}")
            about, speak = arguments[0], self._rules.speak
            is_open = about.id == self.caller.id or (
                name == "online" and any(self.allows(speak, about, kind) for kind in _SPEECH)
            )
            if not is_open:
                self._check_read(about, _AS_KEYS.get(name, "gs.permissions"))

    def say(self, kind: Literal["say", "hud", "private"], character: Character, text: str) -> None:
        self.require_speech(kind, character)
        self._run.say(kind, character, text)
        if kind != "private" or is_anothers(self._rules, self.caller, character):
            self._run.mark_untrusted()

    def act(self, name: str, arguments: Sequence[Value]) -> None:
        if not self._may_act:
            raise forbidden(f"call {name}")
        self._run.act(name, arguments)

    def is_refused(
        self,
        owners: Callable[[], Iterable[Character]],
        event: str,
        target: Character,
        fields: Mapping[str, str | int],
    ) -> bool:
        return self._run.is_refused(owners, event, target, fields)

    def offered(self, character: Character) -> tuple[Sequence[Character], int]:
        self._check_prompt("character", character)
        return self._run.offered(character)

    def ask(self, question: Question) -> Value:
        self._check_prompt(question.kind, question.to)
        return self._run.ask(question)

    def ask_together(self, questions: Sequence[Question]) -> list[str]:
        for question in questions:
            self._check_prompt(question.kind, question.to)
        return self._run.ask_together(questions)

    def debug(self, value: Value) -> None:
        self._run.debug(value)

    def out_of_steps(self) -> None:
        self._run.out_of_steps()

    @property
    def catalogue(self) -> Any:
        return self._run.catalogue
