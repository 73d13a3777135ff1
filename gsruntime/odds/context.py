"""The world as builtins see it while odds are worked out.

Odds never change the real world. Each path of the script keeps its writes in an overlay, which is
part of its state, and reads the real world underneath. Messages and actions are dropped.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, Literal, Protocol, TypeAlias

from gsruntime.language.builtins.context import Context, Question
from gsruntime.language.builtins.game import FIRE
from gsruntime.language.builtins.places import ANNOUNCE
from gsruntime.odds import costs
from gsruntime.odds.places import MOVES, SPAWNED, gone_key, moves_in, spawned_id
from gsruntime.values.containers import snapshot
from gsruntime.values.errors import Fault, InputError
from gsruntime.values.kinds import Character, Value, size_of
from gsruntime.values.limits import Limits, Meter, breach
from gsruntime.values.plain import encode, from_python
from gsruntime.world.host import HostAdapter
from gsruntime.world.keys import EFFECTS, GROUPS, TRIGGERS, Keys
from gsruntime.world.layout import OF_SPAWNED, Layout, destroyed
from gsruntime.world.triggers import BEFORE, Trigger, hears, triggers_in

# The steps charged for a call of the host, and for answering a prompt.
HOST_CALL, PROMPT = 50, 4
# The steps charged for looking up a key, or for rebuilding the overlay.
WORLD_ACCESS = 2


# The writes on one path: a set of ((character id, folded key), value).
Overlay: TypeAlias = frozenset[tuple[tuple[str, str], str | None]]
UNCHANGED: Overlay = frozenset()
# The overlay holds the seconds that a path has waited under this key, which is no character's.
_WAITED = ("", "seconds waited")
# Under this key it holds how many times a confined path has called trusted code.
TRUSTED_CALLS = ("", "trusted calls")


class Reader(Protocol):
    """Read access to the real world."""

    limits: Limits
    adapter: HostAdapter
    caller: Character
    script: str
    has_unsteady_reads: bool

    def current(self, character: Character, folded: str) -> str | None: ...

    def current_default(self, folded: str) -> str | None: ...

    def has_any(self, character: Character, keys: tuple[str, ...]) -> bool: ...

    def layout(self) -> Layout: ...

    def look(
        self, name: str, read: Callable[..., object], arguments: Sequence[object], steady: bool
    ) -> object: ...


class SliceTracker(Protocol):
    """Is told of what a builtin does, so that triggers can be followed. See `triggers/`."""

    def reading(self, run: "OddsContext", character: Character, folded: str) -> None: ...

    def check_known(self, run: "OddsContext") -> None: ...

    def has_played(self, run: "OddsContext") -> bool: ...

    def check_unchanged(self, run: "OddsContext", character: Character, key: str) -> None: ...

    def writing(self, run: "OddsContext", character: Character, key: str) -> None: ...

    def firing(
        self, run: "OddsContext", owner: Character, fields: dict[str, Any], target: Character
    ) -> None: ...

    def spawning(self, run: "OddsContext", character: Character) -> None: ...

    def asking(self, run: "OddsContext", question: Question) -> None: ...

    def is_refused(
        self, run: "OddsContext", guards: list[Trigger], target: Character, fields: dict[str, Any]
    ) -> bool: ...


class OverlayView:
    """The real world under one path's writes. The solver sets `overlay` before each builtin."""

    def __init__(self, reader: Reader, meter: Meter) -> None:
        self.reader, self.meter, self.overlay = reader, meter, UNCHANGED
        self._observed: dict[tuple[object, ...], Value] = {}

    def share_with(self, other: "OverlayView") -> None:
        """Start from the other's writes, and get the same answers from the host."""
        self.overlay, self._observed = other.overlay, other._observed

    def unwritten(self, character: Character, folded: str) -> str | None:
        is_new = character.id.startswith(SPAWNED)
        return None if is_new else self.reader.current(character, folded)

    def is_destroyed(self, character: Character) -> bool:
        return bool(self.overlay) and (gone_key(character), "") in self.overlay

    def has_written(self, key: tuple[str, str]) -> bool:
        return any(each == key for each, _ in self.overlay)

    def written(self, key: tuple[str, str], otherwise: str | None) -> str | None:
        self.meter.pay_items(len(self.overlay))
        return next((value for each, value in self.overlay if each == key), otherwise)

    def write(self, key: tuple[str, str], value: str | None, unwritten: str | None) -> None:
        """Records a write. A key that is back at its old value is removed, so that states merge."""
        self.meter.pay(WORLD_ACCESS + len(self.overlay))
        others = [entry for entry in self.overlay if entry[0] != key]
        self.overlay = frozenset(others if value == unwritten else [*others, (key, value)])

    def waited(self) -> int:
        return int(self.written(_WAITED, None) or 0)

    def wait(self, seconds: int) -> None:
        self.write(_WAITED, str(self.waited() + seconds), "0")

    def observe(
        self, name: str, read: Callable[..., object], arguments: Sequence[object], steady: bool
    ) -> Value:
        """The host is asked once, so every path sees the same world and starts at the same time."""
        meter = self.meter
        meter.pay(WORLD_ACCESS)
        if (key := (name, *map(self._kept, arguments))) not in self._observed:
            meter.pay(HOST_CALL)
            found = self.reader.look(name, read, arguments, steady)
            self._observed[key] = from_python(meter, found)
        meter.pay_items(size_of(self._observed[key]))
        return self._observed[key]

    def _kept(self, part: object) -> object:
        return tuple(map(self._kept, part)) if type(part) is tuple else snapshot(self.meter, part)


class OddsContext(Context):
    """What a builtin is given as its run. `choose` gives the result of each roll, and `answer`
    gives the answer to each prompt.
    """

    answer: Callable[["OddsContext", Question], Value] | None = None
    # If set, this answers a group of prompts at once. Otherwise `answer` is given each in turn.
    answer_together: Callable[["OddsContext", Sequence[Question]], list[str]] | None = None
    choose: Callable[[int, int], int]
    # Exact odds set this. It gives the index of one of the weights.
    choose_by_weight: Callable[[Sequence[int]], int] | None = None
    tracker: SliceTracker | None = None

    def __init__(self, reader: Reader, meter: Meter) -> None:
        Context.__init__(self, reader.limits, reader.adapter, reader.caller, reader.script)
        self.meter, self.steps, self.world = meter, meter.steps, OverlayView(reader, meter)

    def out_of_steps(self) -> None:
        self.meter.out_of_steps()

    def pay_for_trigger(self, steps: int) -> None:
        """Charge for a trigger's play, whose steps are much cheaper than a solver's."""
        self.pay(steps // costs.PLAY_STEPS_PER_STEP)

    def roll(self, low: int, high: int) -> int:
        self.pay(1)
        return self.choose(low, high)

    def draw(self, count: int) -> int:
        return self.roll(0, count - 1)

    def own_key(self, character: Character, key: str) -> str | None:
        world, folded = self.world, self.folded_key(key)
        self.pay(WORLD_ACCESS)
        if world.is_destroyed(character):
            raise destroyed(character)
        if self.tracker:
            self.tracker.reading(self, character, folded)
        return world.written((character.id, folded), world.unwritten(character, folded))

    def default_key(self, key: str) -> str | None:
        return self.world.reader.current_default(key.casefold())

    def may_have_bonuses(self, character: Character) -> bool:
        is_written = any(self.world.has_written((character.id, x)) for x in (EFFECTS, GROUPS))
        return is_written or self.starts_with_bonuses(character)

    def starts_with_bonuses(self, character: Character) -> bool:
        """Whether the character may have an effect or a group that this path did not write."""
        # One who was spawned has only the defaults, which the caller has too.
        known = self.caller if character.id.startswith(SPAWNED) else character
        return known.id.startswith(SPAWNED) or self.world.reader.has_any(known, (EFFECTS, GROUPS))

    def set_key(self, character: Character, key: str, value: str | None) -> None:
        world, folded = self.world, self.folded_key(key)
        if world.is_destroyed(character):
            raise destroyed(character)
        self.check_write(character, key)
        self.pay_characters(len(value or ""))
        if self.tracker:
            self.tracker.writing(self, character, key)
        world.write((character.id, folded), value, world.unwritten(character, folded))

    def check_unchanged(self, character: Character, key: str) -> None:
        if self.tracker:
            self.tracker.check_unchanged(self, character, key)

    def observe(
        self, name: str, read: Callable[..., object], *arguments: object, steady: bool = False
    ) -> Value:
        if name in OF_SPAWNED and isinstance(about := arguments[0], Character):
            if about.id.startswith(SPAWNED) or about in self.real_spawns():
                return int(name == "may edit" and about in self.own_spawns) or OF_SPAWNED[name]
        return self.world.observe(name, read, arguments, steady)

    def real_spawns(self) -> Collection[Character]:
        """Those whom the slice that asks for these odds has spawned."""
        return self.world.reader.layout().spawned

    def layout(self) -> Layout:
        return moves_in(self.world.written(MOVES, None)).over(self.world.reader.layout())

    def survey(self, name: str, read: Callable[..., object], *arguments: object) -> Value:
        if name.startswith("may "):
            # The answer depends on the rights of the code that asks, so it cannot be remembered.
            self.pay(HOST_CALL)
            return from_python(self, read(self.layout(), *arguments))
        reader = self.world.reader

        def look(moves: str, _: Character, *given: object) -> object:
            return read(moves_in(moves).over(reader.layout()), *given)

        if self.tracker:
            self.tracker.check_known(self)
        given = self.world.written(MOVES, None) or "", self.caller, *arguments
        return self.world.observe(f"survey {name}", look, given, True)

    def relocate(self, character: Character, place: str | None) -> None:
        text = moves_in(self.world.written(MOVES, None)).with_move(character, place)
        self.pay_characters(len(text))
        self.world.write(MOVES, text, None)
        if place is None:
            self.world.write(gone_key(character), "", None)

    def spawn(self, template: str, place: str) -> Character:
        count = len(moves_in(self.world.written(MOVES, None)).spawned)
        if count + len(self.real_spawns()) >= self.limits.spawns:
            if self.tracker and self.tracker.has_played(self):
                raise InputError("The odds cannot follow triggers that reach the limit on spawns.")
            raise breach(self.limits, "spawns")
        name, keys = self.layout().template(template) or (template, {})
        self.relocate(character := Character(spawned_id(count + 1, name), name), place)
        for folded, (_, value) in Keys(keys).folded.items():
            self.world.write((character.id, folded), value, None)
        if self.tracker:
            self.tracker.spawning(self, character)
        return character

    def may_have_effects(self, character: Character) -> bool:
        return bool(self.base_key(character, EFFECTS))

    def unix_time(self) -> int:
        return super().unix_time() + self.world.waited()

    def wait(self, seconds: int) -> None:
        self.world.wait(seconds)

    def begin_trusted_call(self, most: int) -> bool:
        made = int(self.world.written(TRUSTED_CALLS, None) or 0)
        self.world.write(TRUSTED_CALLS, str(made + 1), None)
        return made < most

    def say(self, kind: Literal["say", "hud", "private"], character: Character, text: str) -> None:
        pass

    def act(self, name: str, arguments: Sequence[Value]) -> None:
        if name == FIRE:
            owner, event, data = arguments
            self.queue_event(owner, {"name": event, "data": encode(data)}, self.caller)
        elif name == ANNOUNCE:
            owners, event, target, fields = arguments
            for owner in owners.items:
                self.queue_event(owner, {"name": event, "data": ""} | encode(fields)["Map"], target)

    def queue_event(self, owner: Character, fields: dict[str, Any], target: Character) -> None:
        # This read shows the owner's triggers to a world that is watching for them.
        self.world.unwritten(owner, TRIGGERS)
        if self.tracker:
            self.tracker.firing(self, owner, fields, target)

    def attached(self, owner: Character) -> tuple[Trigger, ...]:
        if self.world.is_destroyed(owner):
            return ()
        text = self.world.written((owner.id, TRIGGERS), self.world.unwritten(owner, TRIGGERS))
        return triggers_in(owner, {TRIGGERS: text or ""})

    def is_refused(
        self,
        owners: Callable[[], Iterable[Character]],
        event: str,
        target: Character,
        fields: Mapping[str, str | int],
    ) -> bool:
        guards = [
            x for each in owners() for x in self.attached(each) if hears(x, f"{BEFORE} {event}")
        ]
        if not guards:
            return False
        if not self.tracker:
            raise InputError(f"This cannot follow the trigger {guards[0]}.")
        return self.tracker.is_refused(self, guards, target, {"data": "", **fields, "name": event})

    def ask_together(self, questions: Sequence[Question]) -> list[str]:
        if self.answer_together:
            return self.answer_together(self, questions)
        return super().ask_together(questions)

    def ask(self, question: Question) -> Value:
        if self.tracker:
            self.tracker.asking(self, question)
        if question.kind == "wait":
            # Where triggers are followed, the clock moves only after they have run.
            self.wait(0 if self.tracker else question.seconds or 0)
            return ""
        if self.answer is None:
            line = f" on line {self.site.line}" if self.site else ""
            hint = "Ask first, and pass the answer in."
            raise Fault(f"gsOdds cannot answer the prompt to {question.to}{line}.", hint)
        self.pay(PROMPT + len(question.options))
        return self.answer(self, question)
