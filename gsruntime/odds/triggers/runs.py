"""Plays the triggers that a slice has started, on the overlay of one path.

Each trigger is its own compiled program, and runs with its own caller, rights and limits. Only its
rolls come from the path's context. An estimate draws them at random, and exact odds repeat the
whole call for each way that they can fall.
"""

import json
import sys
from collections import Counter, deque
from collections.abc import Callable, Sequence
from copy import copy
from functools import partial
from typing import Any, Literal, NoReturn, cast

from attrs import evolve, frozen

from gsruntime.language.builtins.builtin import Builtin
from gsruntime.language.builtins.context import Question
from gsruntime.language.compiler.program import Compiled
from gsruntime.language.ir import tree as t
from gsruntime.language.loading.programs import LoadedProgram
from gsruntime.odds import costs
from gsruntime.odds.analysis import odds_in_a_run
from gsruntime.odds.context import OddsContext, Overlay
from gsruntime.odds.dice.rolls import tabulator
from gsruntime.odds.passes.demand import WHOLE
from gsruntime.odds.rewrites import rewritten
from gsruntime.odds.tables import box, unbox
from gsruntime.odds.triggers import effects, tracking
from gsruntime.odds.triggers.reach import ASK_GUARDS, CAUSED, can_see_triggers, performs
from gsruntime.odds.triggers.tracking import Firing, Tracker, keep, kept, note_due
from gsruntime.odds.triggers.watch import CannotFollow, WatchedWorld, causes_in, named
from gsruntime.values.containers import snapshot
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Character, Value
from gsruntime.values.limits import Meter, breach
from gsruntime.values.plain import encode
from gsruntime.world.effects import is_of_effect
from gsruntime.world.triggers import Trigger, identity

# About how many bytes a stored firing has besides its variables.
_BYTES_OF_A_FIRING = 250
# The steps charged for setting up one trigger's run.
_STEPS_TO_START = 200


class _Waits(Exception):
    """A trigger has reached its first prompt or wait."""

    def __init__(self, question: Question) -> None:
        self.question = question


def _asks_guards(loaded: LoadedProgram) -> bool:
    if _asks_guards not in loaded.odds_plans:
        names = (each.builtin.name for each in performs(loaded.program.main))
        loaded.odds_plans[_asks_guards] = any(name in ASK_GUARDS for name in names)
    return bool(loaded.odds_plans[_asks_guards])


def with_whole_rolls(loaded: LoadedProgram) -> Compiled:
    """The trigger, compiled so that exact odds try each total of a roll, and not each die."""

    def change(statement: t.Statement) -> t.Block:
        if not (isinstance(statement, t.Perform) and statement.builtin.table):
            return [statement]
        if [each.kind for each in statement.targets] != [int]:
            return [statement]
        builtin = statement.builtin
        return [evolve(statement, builtin=evolve(builtin, function=_whole(builtin), inline=None))]

    if with_whole_rolls not in loaded.odds_plans:
        program = evolve(loaded.program, main=rewritten(loaded.program.main, change))
        made = Compiled(program, loaded.constants, loaded.environment.limits)
        loaded.odds_plans[with_whole_rolls] = made
    return cast(Compiled, loaded.odds_plans[with_whole_rolls])


def _whole(builtin: Builtin) -> Callable[..., Value]:
    def function(run: "TriggerRun", *arguments: Value) -> Value:
        path, given = run.path, tuple(box(snapshot(run, each)) for each in arguments)
        tables = cast(WatchedWorld, path.world.reader).tables
        if (key := (builtin, given)) not in tables:
            tables[key] = tabulator(builtin, WHOLE)(run, path.meter, *given)
        if (table := tables[key]).ends or not path.choose_by_weight:
            return builtin.function(run, *arguments)
        return unbox(table.outcomes[path.choose_by_weight(table.weights)][0])

    return function


class TriggerRun(OddsContext):
    """The first slice of one trigger. `guards` are the `before` triggers that are running."""

    def __init__(
        self,
        path: OddsContext,
        trigger: Trigger,
        loaded: LoadedProgram,
        overlay: Overlay,
        guards: tuple[Trigger, ...] = (),
    ) -> None:
        world = copy(cast(WatchedWorld, path.world.reader))
        world.caller, world.limits = trigger.owner, loaded.environment.limits
        world.script = loaded.request.source.name
        super().__init__(world, Meter(world.limits))
        self.path, self.trigger, self.loaded, self.guards = path, trigger, loaded, guards
        self.tracker = Follower(may_conflict=_asks_guards(loaded))
        self.world.share_with(path.world)
        self.world.overlay = overlay
        self.choose = lambda low, high: path.choose(low, high)
        # What stays of the run if it fails.
        self._final: Overlay = self.world.overlay
        self._keys: set[tuple[str, str]] = set()
        self._messages = self._trusted_calls = self.odds_steps = self.spent = 0

    def play(self, inputs: Sequence[Value]) -> Fault | _Waits | None:
        """Returns what stopped the script, if it did not reach its end."""
        stop: Fault | _Waits | None = None
        is_exact = self.path.choose_by_weight is not None
        try:
            (with_whole_rolls(self.loaded) if is_exact else self.loaded.compiled).run(self, inputs)
        except (Fault, _Waits) as error:
            stop = error
        except RecursionError:
            stop = breach(self.limits, "nesting")
        finally:
            # This is also charged when exact odds stop the play to ask for a roll.
            self.spent = self.limits.steps - self.steps.cell_contents + self.odds_steps
            self.path.pay_for_trigger(_STEPS_TO_START + self.spent)
            self.steps.cell_contents = sys.maxsize
        if isinstance(stop, Fault):
            events = kept(self, tracking.EVENTS)
            self.world.overlay = self._final
            if self.guards and stop.kind == "refused":
                keep(self, tracking.EVENTS, events)
        tracking.forget_reads(self)
        return stop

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
        if self.guards:
            raise Fault("A before trigger may not ask or wait.", kind="limit")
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
        self.path.pay_for_trigger(steps * costs.PLAY_STEPS_PER_STEP)
        if isinstance(result, Fault):
            raise result
        return result


@frozen
class Follower(Tracker):
    """A tracker that also plays `before` triggers. If it is `for_best_play`, they must leave no
    trace, since best play could not tell what the players learn from them.
    """

    for_best_play: bool = False

    def is_refused(
        self, run: OddsContext, guards: list[Trigger], target: Character, fields: dict[str, Any]
    ) -> bool:
        with tracking.noting_conflicts(run):
            for guard in guards:
                if self.for_best_play:
                    _check_no_trace(run, guard, partial(_refuses, run, guard, target, fields))
                elif _refuses(run, guard, target, fields):
                    return True
        return False


def _refuses(asker: OddsContext, guard: Trigger, target: Character, fields: dict[str, Any]) -> bool:
    """Play one `before` trigger. What it leaves becomes part of the asker's slice."""
    path, running = (asker.path, asker.guards) if isinstance(asker, TriggerRun) else (asker, ())
    if guard in running:
        return False
    world = cast(WatchedWorld, path.world.reader)
    world.followed[guard] = None
    found = world.loaded(guard, {"EVENT": {"Map": fields}, "TARGET": encode(target)})
    if found and len(running) < world.rules.most_guards_deep:
        run = TriggerRun(path, guard, found[0], asker.world.overlay, (*running, guard))
        stop = run.play(found[1])
        asker.world.overlay = run.world.overlay
        if not stop:
            return False
    return world.rules.may_refuse(guard, fields["name"], target)


def _check_no_trace(path: OddsContext, trigger: Trigger, play: Callable[[], object]) -> None:
    """Refuse unless `play` rolls nothing, changes nothing and returns nothing."""

    def refuse(*_: object) -> NoReturn:
        raise CannotFollow(
            f"Best play cannot follow {named(trigger)}, which takes effect while the game goes on."
            " It follows only the triggers that take effect at the script's end. Detach this one,"
            " or call its rule from the script."
        )

    before, path.choose, path.choose_by_weight = path.world.overlay, refuse, None
    if play() or path.world.overlay != before:
        refuse()


def before_a_choice(path: OddsContext) -> int:
    """Ends a slice in best play, in which a trigger must have no effect yet."""
    for firing in _take_firings(path):
        _check_no_trace(path, firing.trigger, partial(_play_chain, path, [firing]))
    return 0


def after_the_script(path: OddsContext) -> int:
    tracking.forget_reads(path)
    _play_chain(path, _take_firings(path))
    return 0


def after_a_prompt(path: OddsContext) -> int:
    """If the script did ask or wait, play its slice's triggers."""
    if (seconds := kept(path, tracking.ENDED)) is not None:
        keep(path, tracking.ENDED, seconds or None)
        if firings := _take_firings(path):
            with tracking.noting_conflicts(path):
                _play_chain(path, firings)
    return 1


def pass_time(path: OddsContext) -> int:
    """Go on with a wait, up to an effect's next step. Gives 0 once the wait is over."""
    left = kept(path, tracking.ENDED) or 0
    seconds, firing = effects.take_next(path, left) or (left, None)
    keep(path, tracking.ENDED, left - seconds or None)
    path.wait(seconds)
    if due := kept(path, tracking.DUE):
        keep(path, tracking.DUE, [due[0], max(0, due[1] - seconds)])
    if firing:
        with tracking.noting_conflicts(path):
            _play_chain(path, [firing])
    return int(firing is not None)


def _take_firings(run: OddsContext) -> list[Firing]:
    return tracking.take_firings(run) + effects.reschedule(run)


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
        if not (is_of_effect(identity(trigger)) or trigger in path.attached(trigger.owner)):
            continue
        world.followed[trigger] = None
        if not ((found := world.loaded(trigger, variables)) and causes_in(found[0])):
            continue
        run = TriggerRun(path, trigger, found[0], path.world.overlay)
        author = (trigger.by or trigger.owner).id
        is_confined = found[0].request.confinement is not None
        most = rules.confined_runs * max(world.view.limits.steps, run.limits.steps)
        if is_confined and spent[author] > most:
            continue
        stop = run.play(found[1])
        spent[author] += run.spent if is_confined else 0
        if isinstance(stop, _Waits):
            _note_wait(run, stop.question, rules.has_npc)
        count = enqueue(_take_firings(run), depth + 1, count)
        path.world.overlay = run.world.overlay


def _note_wait(run: TriggerRun, question: Question, has_npc: bool) -> None:
    """A player may answer at any time, and the host's `npc` hook may answer at once."""
    if question.to is None:
        seconds = max(1, question.seconds or 0)
    else:
        seconds = 0 if has_npc and not run.player(question.to) else 1
    note_due(run, named(run.trigger), seconds)
