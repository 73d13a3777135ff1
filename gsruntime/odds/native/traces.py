"""Stands in for every builtin that the runtime lacks, by caching what it does in Python.

A builtin's result depends only on its arguments, its rolls and the keys that the play has written.
So what it does is a tree, which we call its trace. For `gsAddBalance(CALLER, "Gold", 5)`, roughly:

    READ Gold ─ "10" → WRITE Gold "15" → RESULT 15
              └ "15" → WRITE Gold "20" → RESULT 20

The runtime walks that tree itself (`follow` in c/traces.c). When it needs a branch that is not
there yet, it calls `explain`. That runs the builtin from its start, and gives it the rolls and keys
of the branch so far. The builtin then either ends or needs one more, and that is the new node.

Prompts, gsOdds and rare text functions all work this way, so their rules exist only in Python. A
builtin that fails gives a node that traps.
"""

import re
import struct
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

from gsruntime.language.builtins.builtin import Builtin, Effect
from gsruntime.language.builtins.keys import check_unreserved
from gsruntime.language.ir import tree as t
from gsruntime.odds.answer_plans import AnswerPlan
from gsruntime.odds.context import WORLD_ACCESS, Overlay, OverlayView
from gsruntime.odds.estimate.sampler import Sampler
from gsruntime.odds.native import heap
from gsruntime.odds.native.dice_plans import dice_plan
from gsruntime.odds.native.heap import Heap, Unrepresentable
from gsruntime.values.convert import to_text
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Character, List, Value
from gsruntime.values.limits import Meter
from gsruntime.values.records import conform
from gsruntime.values.source import Span
from gsruntime.values.types import Layout
from gsruntime.world.keys import EFFECTS, GROUPS

FAILS, RESULT, ROLL, READ, WRITE, WORLD = range(6)
# A key's slot holds this until the play writes it. A key that has been removed holds NONE.
_UNWRITTEN = 0
_MOST_SLOTS = (heap.RECENT - heap.SLOTS) // 8
# The number of the operation that describes a field's type, given a layout and the field's name.
FIELD_TYPE = 3
_DICE_PLAN = 1
_LIKE_DICE = re.compile(r"[dD][\d%F]")
_MOST_NODES_AHEAD, _MOST_FACES_AHEAD = 5_000, 100
# How a play uses a key, as c/keys.c numbers the ways.
_GETS, _ADDS, _SETS = range(3)
_Place = tuple[str, str]


class _Operation(NamedTuple):
    """`function` takes the context, and then this many arguments."""

    function: Callable[..., Value]
    arguments: int
    site: Span | None = None


class _Branch(NamedTuple):
    """The way to a node: an operation, its arguments, and the words given to it at each fork."""

    operation: _Operation
    arguments: Sequence[Value]
    given: tuple[Sequence[int], ...]


class _Fork(Exception):
    """The builtin needs a roll or a key that the branch does not give. Has the node's words."""


class _TracedWorld(OverlayView):
    """The keys that a play has written, as the runtime's slots hold them."""

    def __init__(self, tracer: "_Tracer", original: OverlayView) -> None:
        self.reader, self.meter, self._observed = original.reader, tracer, original._observed
        self._tracer = tracer
        self.slots: dict[_Place, int] = {}

    def slot(self, key: _Place) -> int:
        if key not in self.slots and len(self.slots) == _MOST_SLOTS:
            raise Unrepresentable
        return self.slots.setdefault(key, len(self.slots))

    def _word(self, key: _Place) -> int:
        known, slot = self._tracer.known, self.slot(key)
        if slot not in known:
            (known[slot],) = self._tracer.constants_for(self._tracer.fork(READ, slot))
        return known[slot]

    def is_destroyed(self, character: Character) -> bool:
        """A play that destroys anyone is handed to Python."""
        return False

    def has_written(self, key: _Place) -> bool:
        return self._word(key) != _UNWRITTEN

    def written(self, key: _Place, otherwise: str | None) -> str | None:
        self._tracer.quarters += 1
        word = self._word(key)
        return otherwise if word == _UNWRITTEN else self._tracer.heap.value(word)

    def write(self, key: _Place, value: str | None, unwritten: str | None) -> None:
        tracer, slot = self._tracer, self.slot(key)
        tracer.pay(WORLD_ACCESS)
        tracer.quarters += 4
        tracer.known[slot] = _UNWRITTEN if value == unwritten else tracer.heap.word(value)
        tracer.writes.append((slot, tracer.known[slot]))

    @property
    def overlay(self) -> Overlay:  # type: ignore[override]
        pairs, value = (
            zip(self.slots, self._tracer.constants_for(self._tracer.fork(WORLD, 0)), strict=False),
            self._tracer.heap.value,
        )
        return frozenset((key, value(word)) for key, word in pairs if word != _UNWRITTEN)


class _Tracer(Sampler):
    """Runs one operation along one branch.

    `writes` are those since the last fork. `known` has the slots that it has read or written.
    `quarters` is what its uses of keys cost for each key that the play has written, in quarters of
    a step.
    """

    def __init__(self, sampler: Sampler, constants: Heap) -> None:
        super().__init__(sampler.analysis, sampler.compiled, 0)
        self.answer, self.answer_together = sampler.answer, sampler.answer_together
        self.heap = constants
        self.world = self.traced_world = _TracedWorld(self, sampler.world)

    def run(self, branch: _Branch) -> Value:
        self._given, self.site, self.quarters = iter(branch.given), branch.operation.site, 0
        self.known: dict[int, int] = {}
        self.writes: list[tuple[int, int]] = []
        self.steps.cell_contents = self.limits.steps
        return branch.operation.function(self, *branch.arguments)

    def fork(self, kind: int, detail: int) -> Sequence[int]:
        if (words := next(self._given, None)) is None:
            raise _Fork(kind, detail, 0, 0)
        self.writes.clear()
        return words

    def constants_for(self, words: Sequence[int]) -> list[int]:
        """The word of each slot's value, where a String that the play made is spelled out."""
        rest = iter(words)
        return [self.heap.word(self.heap.read(chain([first], rest))) for first in rest]

    def relocate(self, character: Character, place: str | None) -> None:
        if place is None:
            raise Unrepresentable
        super().relocate(character, place)

    def key_plan(self, character: Character, key: str, use: int) -> List:
        """A `KeyPlan` of c/keys.c. It is charged for a read, and for any write too.

        A key that is only set does not get its old value, since traces may be put in a report.
        """
        writes = use != _GETS
        folded, world = self.folded_key(key), self.traced_world
        # From now on a play that builds this name gets the constant, which is quick to look up.
        self.heap.word(key)
        self.pay(WORLD_ACCESS * (1 + writes))
        self.quarters += 1 + 4 * writes
        if writes:
            check_unreserved(key)
            self.check_write(character, key)
        slots = [world.slot((character.id, name)) for name in (folded, EFFECTS, GROUPS)]
        own = None if use == _SETS else world.unwritten(character, folded)
        default = None if use == _SETS else self.default_key(key)
        return List([*slots, int(self.starts_with_bonuses(character)), own, default], 0)

    def roll(self, low: int, high: int) -> int:
        self.pay(1)
        return low + (self.fork(ROLL, min(high - low + 1, 2**62))[0] >> 3)


def _conform_field(meter: Meter, value: Value, layout: Layout, name: str) -> Value:
    return conform(meter, value, layout.types[name])


def _field_type(_: Meter, layout: Layout, name: str) -> Value:
    return heap.type_description(layout.types[name])


def _odds(function: t.Function, run: Sampler, *arguments: Value) -> Value:
    return run.odds(function, arguments)


class Traces:
    """The traces of one estimate, whose nodes are in `heap`. All its instances share them."""

    def __init__(self, sampler: Sampler) -> None:
        self.heap, self.limits, self.caller = Heap(), sampler.limits, sampler.caller
        self._tracer = _Tracer(sampler, self.heap)
        # "random" or "default", if that is how every prompt is answered.
        self.choose_by = (
            sampler.answer.only_rule if isinstance(sampler.answer, AnswerPlan) else None
        )
        # In the order of their numbers in c/traces.c.
        own = (
            (to_text, 1),
            (dice_plan, 1),
            (_conform_field, 3),
            (_field_type, 2),
            (_Tracer.key_plan, 3),
        )
        self._operations = [_Operation(*each) for each in own]
        self._numbers: dict[object, int] = {}
        self.nodes: dict[bytes, int] = {}
        self._branches: dict[int, _Branch] = {}
        self._failure = self.heap.add_words([FAILS])

    @property
    def slots(self) -> int:
        return len(self._tracer.traced_world.slots)

    def number(self, used: Builtin | t.Function, arguments: int, site: Span | None) -> int:
        """The number by which the runtime asks for a builtin, or for the odds of a function."""
        if (key := (used, arguments, site)) not in self._numbers:
            function: Callable[..., Value]
            if isinstance(used, t.Function):
                function = partial(_odds, used)
            elif used.metered or used.effect is not Effect.PURE:
                function = used.function
            else:
                function = lambda _, *given: used.function(*given)  # noqa: E731
            self._numbers[key] = len(self._operations)
            self._operations.append(_Operation(function, arguments, site))
        return self._numbers[key]

    def explain(self, key: bytes) -> int:
        """Returns the address of the node that a key leads to.

        A key is an operation's number and its arguments, or a fork's address and what it was given.
        """
        if key not in self.nodes:
            first, *words = heap.words_of(key)
            if first < 0:
                operation, rest = self._operations[-1 - first], iter(words)
                arguments = [self.heap.read(rest) for _ in range(operation.arguments)]
                branch = _Branch(operation, arguments, ())
            else:
                parent = self._branches[first]
                branch = parent._replace(given=(*parent.given, words))
            try:
                self.nodes[key] = self._new_node(branch)
            except (Fault, RecursionError, Unrepresentable):
                self.nodes[key] = self._failure
        return self.nodes[key]

    def explain_ahead(self) -> None:
        """Explains what later plays are likely to need: every face of each small roll so far, and
        the plan of every String that looks like dice.
        """
        for text, word in self.heap.texts():
            if _LIKE_DICE.search(text):
                self.explain(struct.pack("<4q", -1 - _DICE_PLAN, word, heap.NONE, heap.NONE))
        forks, most = [*self._branches], len(self.nodes) + _MOST_NODES_AHEAD
        for fork in forks:
            kind, faces = struct.unpack_from("<2q", self.heap.image, fork - heap.CONSTANTS)
            if kind == ROLL and faces <= _MOST_FACES_AHEAD and len(self.nodes) < most:
                for face in range(faces):
                    is_new = (key := struct.pack("<2q", fork, 8 * face)) not in self.nodes
                    if (node := self.explain(key)) in self._branches and is_new:
                        forks.append(node)

    def _new_node(self, branch: _Branch) -> int:
        tracer, add = self._tracer, self.heap.add_words
        try:
            result = self.heap.word(tracer.run(branch))
            steps = self.limits.steps - tracer.steps.cell_contents
            # The parse that a plan needs is paid for once, and not by each roll.
            steps *= branch.operation.function is not dice_plan
            node = add([RESULT, result, steps, tracer.quarters])
        except _Fork as fork:
            self._branches[node := add(fork.args)] = branch
        for slot, word in reversed(tracer.writes):
            node = add([WRITE, slot, word, node])
        return node
