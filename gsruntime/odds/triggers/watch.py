"""The real world as odds read it, with a lookout for triggers that could change their answer."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from gsruntime.language.ir import tree as t
from gsruntime.language.loading.programs import LoadedProgram
from gsruntime.odds.passes.world import may_match
from gsruntime.odds.tables import Table
from gsruntime.odds.triggers.reach import is_cause, may_start, performs
from gsruntime.values.errors import InputError, ScriptError
from gsruntime.values.kinds import WORLD, Character, Value
from gsruntime.values.plain import encode
from gsruntime.values.text import listed, printable
from gsruntime.world.effects import END, TICK, effect_trigger
from gsruntime.world.keys import EFFECTS, TRIGGERS, Keys
from gsruntime.world.layout import Layout
from gsruntime.world.storage.world import World
from gsruntime.world.triggers import Trigger, triggers_in
from gsruntime.world.view import WorldView

T = TypeVar("T")
_MOST_NAMED = 3


class TriggerRules(NamedTuple):
    """How live play starts triggers. `load` takes a trigger and its variables in stored form."""

    load: Callable[[Trigger, dict[str, Any]], tuple[LoadedProgram, list[Value]]]
    # Whether this `before` trigger has the right to refuse this action of this character.
    may_refuse: Callable[[Trigger, str, Character], bool]
    most_guards_deep: int
    most_depth: int
    most_in_chain: int
    bytes_per_run: int
    confined_runs: int
    has_npc: bool


class CannotFollow(InputError):
    """A trigger could change the answer, and the odds cannot take account of it."""


class MeetsTrigger(CannotFollow):
    """The odds were begun without following triggers, and came across one that may matter."""


def named(trigger: Trigger) -> str:
    return printable(f"{trigger.owner}'s {trigger.script} (on {trigger.on})")


def _met_with(trigger: Trigger) -> MeetsTrigger:
    return MeetsTrigger(
        f"The script may start {named(trigger)}, which could change the answer."
        " This cannot follow it. Detach it, or call its rule from the script."
    )


def causes_in(loaded: LoadedProgram) -> list[t.Perform]:
    if causes_in not in loaded.odds_plans:
        loaded.odds_plans[causes_in] = [*filter(is_cause, performs(loaded.program.main))]
    found: list[t.Perform] = loaded.odds_plans[causes_in]
    return found


class WatchedWorld:
    """A `Reader` of a view. After `watch`, reading a character's keys may raise `MeetsTrigger`."""

    def __init__(self, view: WorldView, rules: TriggerRules) -> None:
        self.view, self.rules = view, rules
        self.limits, self.adapter = view.limits, view.adapter
        self.caller, self.script, self.has_unsteady_reads = view.caller, view.script, False
        self.follows = False
        # The triggers that were played, for the note.
        self.followed: dict[Trigger, None] = {}
        # The tables of the rolls that triggers have made.
        self.tables: dict[object, Table] = {}
        self._causes: list[t.Perform] = []
        self._watched: set[t.Function] = set()
        self._met: dict[str, Character] = {}
        self._loaded: dict[object, tuple[LoadedProgram, list[Value]] | None] = {}

    def current(self, character: Character, folded: str) -> str | None:
        if character.id not in self._met:
            self._meet(character)
        return self.view.current(character, folded)

    def current_default(self, folded: str) -> str | None:
        return self.view.current_default(folded)

    def has_any(self, character: Character, keys: tuple[str, ...]) -> bool:
        return self.view.has_any(character, keys)

    def layout(self) -> Layout:
        return self.view.layout()

    def look(
        self, name: str, read: Callable[..., object], arguments: Sequence[object], steady: bool
    ) -> object:
        self.has_unsteady_reads |= not steady
        return self.view.look(name, read, arguments, steady)

    def watch(self, main: t.Function) -> None:
        """Look out for the triggers that this function may start."""
        if main not in self._watched:
            # A template's triggers are on no character that could be met, so they are followed.
            self.follows |= any(map(self._may_spawn_triggers, performs(main)))
            self._watched.add(main)
            self._causes += filter(is_cause, performs(main))
            for trigger in () if self.follows else self._of_effects(main):
                self._watched.remove(main)
                raise _met_with(trigger)
            met, self._met = self._met, {}
            for character in (self.caller, *met.values()):
                self._meet(character)

    def _may_spawn_triggers(self, statement: t.Perform) -> bool:
        if statement.builtin.name != "gsSpawn" or not self.adapter.spawning:
            return False
        if isinstance(name := statement.operands[0], t.Literal):
            names = [name.value]
        elif type(self.adapter.host) is World:
            names = self.adapter.host._template_names()
        else:
            # Another host cannot list its templates.
            return True
        templates = filter(None, map(self.layout().template, names))
        return any(Keys(keys).value(x) for _, keys in templates for x in (TRIGGERS, EFFECTS))

    def _of_effects(self, main: t.Function) -> Iterator[Trigger]:
        """The scripts of the effects that the function may apply or remove."""
        for each in performs(main):
            if each.builtin.name in ("gsApplyEffect", "gsRemoveEffect"):
                for name, effect in self.adapter.catalogue().get("effects", {}).items():
                    if may_match(each.operands[1], t.literal(name, each.span)):
                        entry = {**effect, "name": name}
                        yield from (
                            effect_trigger(self.caller, entry, x) for x in (TICK, END) if x in entry
                        )

    def with_triggers(self, work: Callable[[], T]) -> T:
        """Do the work, and if it meets a trigger, do it again with `follows` set."""
        try:
            return work()
        except MeetsTrigger:
            self.follows = True
            return work()

    def _meet(self, character: Character) -> None:
        if self._causes and not self.follows:
            for trigger in self._started_by(self._causes, character):
                if self._may_matter(trigger):
                    raise _met_with(trigger)
        self._met[character.id] = character

    def _started_by(self, causes: list[t.Perform], owner: Character) -> Iterator[Trigger]:
        for trigger in triggers_in(owner, {TRIGGERS: self.view.current(owner, TRIGGERS) or ""}):
            if any(may_start(each, trigger) for each in causes):
                yield trigger

    def _may_matter(self, trigger: Trigger) -> bool:
        """A trigger that only speaks cannot change an answer, unless it can refuse an action."""
        if trigger.on.startswith("before "):
            return True
        found = self.loaded(trigger, {"EVENT": {"Map": {}}, "TARGET": encode(WORLD)})
        return found is None or bool(causes_in(found[0]))

    def loaded(
        self, trigger: Trigger, variables: dict[str, Any]
    ) -> tuple[LoadedProgram, list[Value]] | None:
        """The trigger's program and inputs, or None if it has a mistake and so fails at once."""
        if (key := (trigger, repr(variables))) not in self._loaded:
            try:
                self._loaded[key] = self.rules.load(trigger, variables)
            except InputError as error:
                raise CannotFollow(f"The odds depend on {named(trigger)}. {error}") from None
            except ScriptError as error:
                # Another process may have the module or builtin that this one lacks.
                if any(x.code in ("unknown name", "unknown command") for x in error.problems):
                    reason = error.problem.summary
                    raise CannotFollow(f"The odds depend on {named(trigger)}. {reason}") from None
                self._loaded[key] = None
        return self._loaded[key]

    def note(self, loaded: LoadedProgram, given: Iterable[object]) -> str | None:
        """What the finished odds made of the triggers that the script may start."""
        if self.followed:
            return f"These odds follow {_some(self.followed)}, up to any wait."
        if not (causes := causes_in(loaded)):
            return None
        near = self.adapter.near(self.caller)
        people = dict.fromkeys(_characters([self.caller, WORLD, *given, *self.view.seen(), *near]))
        started = [each for owner in people for each in self._started_by(causes, owner)]
        if not started or self.follows:
            return None
        return f"The script may start {_some(started)}, which cannot change this answer."


def _some(triggers: Iterable[Trigger]) -> str:
    names = [*dict.fromkeys(map(named, triggers))]
    if others := names[_MOST_NAMED:]:
        names[_MOST_NAMED:] = [f"{len(others):,} more"]
    return listed(names, "and")


def _characters(values: Iterable[object]) -> Iterator[Character]:
    for value in values:
        if isinstance(value, Character):
            yield value
        elif isinstance(value, dict):
            yield from _characters(value.values())
        elif isinstance(value, list | tuple):
            yield from _characters(value)
