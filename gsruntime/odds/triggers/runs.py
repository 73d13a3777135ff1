"""Plays the triggers that a slice has started, on the overlay of one path.

Each trigger is its own compiled program, and runs with its own caller, rights and limits. Only its
rolls come from the path's context. An estimate draws them at random, and exact odds repeat the
whole call for each way that they can fall.
"""

import json
from collections import Counter, deque
from collections.abc import Callable, Sequence
from copy import copy
from typing import Literal, cast

from gsruntime.language.builtins.context import Question
from gsruntime.language.ir import tree as t
from gsruntime.language.loading.programs import LoadedProgram
from gsruntime.odds.analysis import odds_in_a_run
from gsruntime.odds.context import OddsContext, Overlay
from gsruntime.odds.triggers import tracking
from gsruntime.odds.triggers.reach import CAUSED, can_see_triggers
from gsruntime.odds.triggers.tracking import Firing, Tracker, held, keep, kept, note_due, taken
from gsruntime.odds.triggers.watch import CannotFollow, WatchedWorld, named
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Character, Value
from gsruntime.values.limits import Meter, breach
from gsruntime.world.triggers import Trigger

# About how many bytes a stored firing has besides its variables.
_BYTES_OF_A_FIRING = 250
# The steps charged for setting up one trigger's run.
_STEPS_TO_START = 200


class _Waits(Exception):
    """A trigger has reached its first prompt or wait."""

    def __init__(self, question: Question) -> None:
        self.question = question


class TriggerRun(OddsContext):
    """The first slice of one trigger."""

    def __init__(self, path: OddsContext, trigger: Trigger, loaded: LoadedProgram) -> None:
        world = copy(cast(WatchedWorld, path.world.reader))
        world.caller, world.limits = trigger.owner, loaded.environment.limits
        world.script = loaded.request.source.name
        super().__init__(world, Meter(world.limits))
        self.path, self.trigger, self.loaded, self.tracker = path, trigger, loaded, Tracker()
        self.world.share_with(path.world)
        self.choose = lambda low, high: path.choose(low, high)
        # What stays of the run if it fails.
        self._final: Overlay = self.world.overlay
        self._keys: set[tuple[str, str]] = set()
        self._messages = self._trusted_calls = self.odds_steps = 0

    def steps_taken(self) -> int:
        return int(self.limits.steps - self.steps.cell_contents + self.odds_steps)

    def play(self, inputs: Sequence[Value]) -> Fault | _Waits | None:
        """Returns what stopped the script, if it did not reach its end."""
        try:
            self.loaded.compiled.run(self, inputs)
        except _Waits as waits:
            return waits
        except (Fault, RecursionError) as error:
            self.steps.cell_contents, spent = self.limits.steps, self.steps_taken()
            self.world.overlay, self.odds_steps = self._final, spent
            return error if isinstance(error, Fault) else breach(self.limits, "nesting")
        return None

    def unix_time(self) -> int:
        return self.path.unix_time()

    def set_key(self, character: Character, key: str, value: str | None) -> None:
        super().set_key(character, key, value)
        self._keys.add((character.id, key.casefold()))
        if len(self._keys) > self.limits.keys_written:
            raise breach(self.limits, "keys_written")

    def say(self, kind: Literal["say", "hud", "private"], character: Character, text: str) -> None:
        self._count_message()

    def act(self, name: str, arguments: Sequence[Value]) -> None:
        self._count_message()
        super().act(name, arguments)

    def _count_message(self) -> None:
        self._messages += 1
        if self._messages > self.limits.messages:
            raise breach(self.limits, "messages")

    def ask(self, question: Question) -> Value:
        raise _Waits(question)

    def begin_trusted_call(self, most: int) -> bool:
        self._trusted_calls += 1
        return self._trusted_calls <= most

    def make_final(self) -> None:
        self._final = self.world.overlay

    def attempt(self, command: Callable[..., Value], *arguments: Value) -> tuple[Value, str]:
        overlay, final = self.world.overlay, self._final
        try:
            return command(*arguments), ""
        except Fault as fault:
            if fault.kind != "runtime" or self._final is not final:
                raise
            self.world.overlay = overlay
            return "", fault.message

    def odds(self, function: t.Function, arguments: Sequence[Value]) -> Value:
        if can_see_triggers(function, False, CAUSED):
            raise CannotFollow(
                f"The odds depend on {named(self.trigger)}, whose gsOdds may start more triggers."
            )
        loaded, world = self.loaded, self.world
        question = loaded.constants, loaded.odds_plans, function, arguments
        result, steps = odds_in_a_run(world.reader, *question, self.odds_steps, world.overlay)
        self.odds_steps += steps
        self.path.pay_for_trigger(steps * 4)
        if isinstance(result, Fault):
            raise result
        return result


def end_slice(path: OddsContext, has_finished: bool) -> int:
    """If the script has just finished or asked, play its triggers. Then let any wait pass."""
    if (seconds := taken(path, tracking.ENDED)) is None and not has_finished:
        return 0
    if firings := tracking.take_firings(path):
        read = [] if has_finished else kept(path, tracking.READ) or []
        before = [held(path, Character(id, name), key) for id, name, key in read]
        _play_chain(path, firings)
        stale = kept(path, tracking.STALE) or []
        for (id, name, key), was in zip(read, before, strict=True):
            is_new = all(each[:3] != [id, name, key] for each in stale)
            if is_new and held(path, Character(id, name), key) != was:
                stale.append([id, name, key, was])
        keep(path, tracking.STALE, sorted(stale, key=str))
    if has_finished:
        keep(path, tracking.READ, None)
        keep(path, tracking.STALE, None)
    if seconds:
        path.wait(seconds)
        if due := kept(path, tracking.DUE):
            keep(path, tracking.DUE, [due[0], max(0, due[1] - seconds)])
    return 0


def _play_chain(path: OddsContext, first: list[Firing]) -> None:
    """Triggers start in the order that they were caused, within the limits of live play."""
    world = cast(WatchedWorld, path.world.reader)
    rules, spent = world.rules, Counter[str]()
    queue = deque[tuple[Firing, int]]()

    def enqueue(firings: list[Firing], depth: int, count: int) -> int:
        for firing in firings:
            if count >= rules.most_in_chain or depth > rules.most_depth:
                break
            queue.append((firing, depth))
            size = _BYTES_OF_A_FIRING + len(json.dumps(firing.variables))
            count += 1 + size // rules.bytes_per_run
        return count

    enqueue(first, 1, 0)
    count = 0
    while queue:
        (trigger, variables), depth = queue.popleft()
        if trigger not in tracking.attached(path, trigger.owner):
            continue
        world.followed[trigger] = None
        if not (found := world.loaded(trigger, variables)):
            continue
        run = TriggerRun(path, trigger, found[0])
        author = (trigger.by or trigger.owner).id
        is_confined = found[0].request.confinement is not None
        most = rules.confined_runs * max(world.view.limits.steps, run.limits.steps)
        if is_confined and spent[author] > most:
            continue
        stop = played(run, found[1])
        spent[author] += run.steps_taken() if is_confined else 0
        run.steps.cell_contents = run.limits.steps
        if isinstance(stop, _Waits):
            _note_wait(run, stop.question, rules.has_npc)
        count = enqueue(tracking.take_firings(run), depth + 1, count)
        path.world.overlay = run.world.overlay


def played(run: TriggerRun, inputs: Sequence[Value]) -> Fault | _Waits | None:
    """Play the trigger, and charge the path for it even if it is stopped to ask for a roll."""
    try:
        return run.play(inputs)
    finally:
        run.path.pay_for_trigger(_STEPS_TO_START + run.steps_taken())


def _note_wait(run: TriggerRun, question: Question, has_npc: bool) -> None:
    """A player may answer at any time, and the host's `npc` hook may answer at once."""
    if question.to is None:
        seconds = max(1, question.seconds or 0)
    else:
        seconds = 0 if has_npc and not run.player(question.to) else 1
    note_due(run, named(run.trigger), seconds)
