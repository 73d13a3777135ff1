"""Reads a program to learn which triggers it may start, and whether it can see what they do.

A trigger runs after the slice that caused it. So the program can see its work only if it causes
one, then ends a slice, and then reads the world. A `before` trigger is the exception, since gsMove
runs it at once. All of this is judged from the text, so it may include paths that no play takes.
"""

from collections.abc import Iterator

from attrs import evolve

from gsruntime.language.builtins.builtin import Effect, Trait
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import statements_in
from gsruntime.odds.passes.world import key_of, may_match
from gsruntime.odds.rewrites import reached
from gsruntime.world.keys import PREFIX
from gsruntime.world.triggers import BEFORE, CHANGE, EVERY, HOST_EVENTS, Trigger

FIRES = "gsFire"
# The builtins that ask `before` triggers, with the events that each asks about and then fires.
ASK_GUARDS = {"gsMove": ("leave", "enter"), "gsGive": ("give",)}
# How far a path has come towards seeing a trigger's work.
NOTHING_YET, CAUSED, _STARTED, _SEEN = range(4)
_MOST_STATEMENTS, _MOST_DEPTH = 50_000, 20


def performs(main: t.Function) -> Iterator[t.Perform]:
    for function in reached(main, (t.Call, t.OddsOf)):
        yield from (x for x in statements_in(function.body) if isinstance(x, t.Perform))


def is_cause(statement: t.Perform) -> bool:
    """Whether it changes the world or fires an event."""
    return statement.builtin.effect is Effect.WRITES or statement.builtin.name == FIRES


def may_start(statement: t.Perform, trigger: Trigger) -> bool:
    name, _, key = trigger.on.partition(" ")
    called = statement.builtin.name
    if called == FIRES:
        is_own = not key and name not in (*HOST_EVENTS, CHANGE, EVERY)
        return is_own and may_match(statement.operands[1], t.literal(name, statement.span))
    if name != CHANGE:
        return trigger.on.removeprefix(f"{BEFORE} ") in ASK_GUARDS.get(called, ())
    is_reserved = key.casefold().startswith(PREFIX)
    if written := key_of(statement):
        return not is_reserved and may_match(written, t.literal(key, statement.span))
    return is_reserved != (called == "gsSetCharacterKVs")


def can_see_triggers(main: t.Function, has_ending: bool, stage: int = NOTHING_YET) -> bool:
    """If `has_ending`, `main` calls the script first and then computes an `--of` expression."""
    walk, start = _Walk(main), script_call(main) if has_ending else 0
    stage = walk.block(main.body[:start], stage)
    return walk.block(main.body[start:], _ended(stage) if start else stage) == _SEEN


def script_call(main: t.Function) -> int:
    """How many statements of a `main` with an ending belong to the script's call."""
    return next((at + 1 for at, x in enumerate(main.body) if isinstance(x, t.Call)), 0)


def _ended(stage: int) -> int:
    return _STARTED if stage == CAUSED else stage


class _Walk:
    """Each method gives the furthest stage that a path can reach, from the stage that it gets.

    The statements of a loop or a recursion are taken in any order. So are those of the whole
    program once it has proved large or deep, which keeps the work on an untrusted script small.
    """

    def __init__(self, main: t.Function) -> None:
        self._main, self._left = main, _MOST_STATEMENTS
        self._roughly: dict[int, int] = {}
        self._after: dict[tuple[t.Function, int], int] = {}
        self._open: set[t.Function] = set()

    def block(self, block: t.Block, stage: int) -> int:
        for statement in block:
            stage = self._statement(statement, stage)
        return stage

    def _statement(self, statement: t.Statement, stage: int) -> int:
        match statement:
            case t.Perform():
                return _performed(statement, stage)
            case t.Call():
                return self._call(statement.function, stage)
            case t.OddsOf():
                return _SEEN if self._call(statement.function, stage) == _SEEN else stage
            case t.If():
                return max(self.block(each, stage) for each in statement.blocks)
            case t.Loop() | t.ForEach():
                return self._in_any_order(evolve(self._main, body=[statement]), stage)
        return stage

    def _call(self, function: t.Function, stage: int) -> int:
        if function in self._open or len(self._open) > _MOST_DEPTH:
            return self._in_any_order(function, stage)
        if (function, stage) not in self._after:
            self._open.add(function)
            self._after[function, stage] = self.block(function.body, stage)
            self._open.remove(function)
        return self._after[function, stage]

    def _in_any_order(self, function: t.Function, stage: int) -> int:
        if self._left < 0:
            if stage not in self._roughly:
                self._roughly[stage] = self._furthest([*performs(self._main)], stage)
            return self._roughly[stage]
        functions = reached(function, (t.Call, t.OddsOf))
        statements = [x for each in functions for x in statements_in(each.body)]
        self._left -= len(statements)
        return self._furthest([x for x in statements if isinstance(x, t.Perform)], stage)

    def _furthest(self, statements: list[t.Perform], stage: int) -> int:
        while (further := max((_performed(x, stage) for x in statements), default=stage)) > stage:
            stage = further
        return stage


def _performed(statement: t.Perform, stage: int) -> int:
    builtin = statement.builtin
    if builtin.name in ASK_GUARDS:
        return _SEEN
    if stage == _STARTED and _depends_on_the_world(statement):
        return _SEEN
    if builtin.effect is Effect.ASKS:
        return _ended(stage)
    return max(stage, CAUSED) if is_cause(statement) else stage


def _depends_on_the_world(statement: t.Perform) -> bool:
    """A write counts, since it fails if a trigger has changed a key that the script had read."""
    builtin = statement.builtin
    if builtin.effect is Effect.ASKS:
        return builtin.name.startswith("gsSelectCharacter")
    is_action = builtin.effect is Effect.ACTS and Trait.NEEDS_OWN_GRANT in builtin.traits
    return builtin.effect in (Effect.READS, Effect.WRITES) or (is_action and builtin.fails)
