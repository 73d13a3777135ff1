"""Compiles a function for the state solver.

The passes first rewrite the function and cut it into places, each with at most one draw (a roll, or
a call that rolls). Each place is compiled to a Python function from a state and an outcome to the
next state. Functions that never roll are compiled as they are for play.
"""

import ast
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from attrs import evolve

from gsruntime.language.compiler import templates as py
from gsruntime.language.compiler.expressions import SMALL, Unchecked
from gsruntime.language.compiler.statements import StatementWriter
from gsruntime.language.compiler.unit import Binder, Unit
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import increments, is_load_of, loaded, read_in, statements_in
from gsruntime.odds.passes.dead_code import DeadCode
from gsruntime.odds.passes.decks import Dealer
from gsruntime.odds.passes.flow import Determinism, Flow, Liveness, Place, boxed, unboxing
from gsruntime.odds.passes.health import Health
from gsruntime.odds.passes.late_returns import with_late_returns
from gsruntime.odds.passes.records import blank_unread_fields, split_records
from gsruntime.odds.passes.regions import Outliner
from gsruntime.odds.passes.scoring_cards import score_cards_last
from gsruntime.odds.passes.world import WorldRewrite
from gsruntime.odds.rewrites import reached
from gsruntime.odds.tables import Inexact, State, Table, box, partial_sum
from gsruntime.values.errors import Fault, Problem
from gsruntime.values.kinds import ANY, MAX_INTEGER, Container, Value
from gsruntime.values.limits import Meter
from gsruntime.values.source import Span

# The steps charged for compiling a statement.
COMPILE_STATEMENT = 150
# The price of an edge covers this many steps of its place's own code.
PLACE_STEPS_PER_EDGE = 8
# The further steps for an edge that makes a List, Map or record, which must be hashed.
NEW_CONTAINER = 6
# With fewer values than this on either side, adding pair by pair is as quick as packing them.
WIDE_SUM = 12


class Addition(NamedTuple):
    """Where the total stands in a state, and the amount in an outcome."""

    total: int
    amount: int


def addition_at(place: Place) -> Addition | None:
    """Finds a result of the place's draw that is used only to add it to a variable."""
    terms = increments(place.code[0]) if place.code else None
    for at, amount in enumerate(place.draw.targets if place.draw and terms else ()):
        assert terms
        if len(terms) == 1 and terms[0][0] == "+" and is_load_of(terms[0][1], amount):
            (total,) = place.code[0].targets
            if read_in(place.code).count(amount) == 1 and total in place.variables:
                return Addition(1 + place.variables.index(total), at)
    return None


def _is_wide(weights: Mapping[int, int]) -> bool:
    """Whether there are many values, with few gaps, and too small to overflow."""
    if len(weights) < WIDE_SUM or None in weights:
        return False
    low, high = min(weights), max(weights)
    return high - low < 4 * len(weights) and max(-low, high) < MAX_INTEGER // 2


def _packed(weights: Mapping[int, int], width: int) -> int:
    values = range(min(weights), max(weights) + 1)
    digits = (weights.get(value, 0).to_bytes(width, "little") for value in values)
    return int.from_bytes(b"".join(digits), "little")


def _sums(one: Mapping[int, int], other: Mapping[int, int]) -> dict[int, int]:
    """The weights of the sums of two values, in one multiplication (Kronecker substitution).

    Each side's weights are laid end to end as the digits of one long number. The digits are so wide
    that nothing carries, so the digits of the product are the weights of the sums.
    """
    width = (sum(one.values()) * sum(other.values())).bit_length() // 8 + 1
    values = range(min(one) + min(other), max(one) + max(other) + 1)
    data = (_packed(one, width) * _packed(other, width)).to_bytes(width * len(values), "little")
    digits = (int.from_bytes(data[at : at + width], "little") for at in range(0, len(data), width))
    return {value: weight for value, weight in zip(values, digits, strict=True) if weight}


def _grouped(weights: Mapping[State, int], at: int) -> dict[State, dict[int, int]]:
    groups: dict[State, dict[int, int]] = {}
    for state, weight in weights.items():
        groups.setdefault((*state[:at], 0, *state[at + 1 :]), {})[state[at]] = weight
    return groups


def added(
    addition: Addition, table: Table, items: list[tuple[State, int]]
) -> tuple[Table, list[tuple[State, int]]] | None:
    """Adds a wide draw to a wide total at once. Returns a table that adds 0, and the states with
    the amounts already added. Returns None if that would be no quicker.
    """
    if table.ends or min(len(items), len(table.outcomes)) < WIDE_SUM:
        return None
    outcomes, at = _grouped(table.outcome_weights(), addition.amount), addition.total
    (nothing, amounts), *others = outcomes.items()
    totals = _grouped(dict(items), at)
    if others or not all(map(_is_wide, (amounts, *totals.values()))):
        return None
    return Table({nothing: 1}, 1), [
        ((*state[:at], value, *state[at + 1 :]), weight)
        for state, weights in totals.items()
        for value, weight in _sums(weights, amounts).items()
    ]


_SLOW = t.Loop | t.ForEach | t.Call | t.Perform
_REMEMBER = lru_cache(maxsize=1 << 15)


class Step(NamedTuple):
    """A compiled place. `code` and `arguments` are indexes into the functions from `Plan.bind`.

    Draws with the same `source` share their tables. If `is_fixed` is true, the draw has the same
    arguments in every state. If those are all literals, `arguments` holds their values instead.
    """

    place: Place
    code: int
    arguments: int | State
    price: int
    source: object
    is_fixed: bool
    addition: Addition | None


class _Writer(StatementWriter):
    """Writes a step's Python. It treats every argument as shared, since a table may keep it."""

    is_step = False

    def integer(self, value: t.Expression) -> Unchecked:
        if not (isinstance(value, t.Arithmetic) and value.regrouped):
            return super().integer(value)
        a, b = map(self.value, value.operands)
        template = f"T if (T := A {value.symbol} B) > -{SMALL} and T < {SMALL} else F(T)"
        node = self.code(
            template, value.span, T=self.temporary(), A=a, B=b, F=self.unit.hold(partial_sum)
        )
        return Unchecked(node, self.facts.bounds(value), value.span)

    def perform(self, statement: t.Perform) -> list[ast.stmt]:
        return super().perform(statement) + self.escape(statement.operands, statement.span)

    def call(self, statement: t.Call) -> list[ast.stmt]:
        depth = self.constant(self.unit.limits.call_depth, statement.span)
        name = self.link(statement.function)
        call = self.code("F(D, X)", statement.span, F=name, D=depth, X=self.values(statement))
        return self.store(statement, call, keeps=True)

    def step(
        self, name: str, place: Place, code: t.Block, targets: tuple[t.Variable, ...]
    ) -> tuple[ast.stmt, int]:
        """A function of a state and an outcome, and its price."""
        self.is_step = True
        span, line = place.span, self.line(place.span)
        start = self.lines("nonlocal steps", span) + self.release(self.flags, span)
        for source, variables in (("state", (place, *place.variables)), ("outcome", targets)):
            names = [py.name(self.unit.name(each), line, store=True) for each in variables]
            start += self.lines("(X,) = S", span, X=names, S=source) if names else []
        body, price = self.block(unboxing((*place.variables, *targets), span) + code)
        return py.function(name, ["state", "outcome"], start + body, line), price

    def leave(self, statement: t.Statement) -> list[ast.stmt]:
        if self.is_step and isinstance(statement, t.Return):
            return self.lines("return (X,)", statement.span, X=self.values(statement))
        return super().leave(statement)


class Plan:
    """A function and all that it calls, compiled into steps. `root` is the rewritten function.
    `wanted` says which of the original arguments it takes, with the overlay counted last.
    """

    def __init__(
        self,
        function: t.Function,
        constants: Mapping[t.Function, Value],
        meter: Meter,
        shortcuts_off: frozenset[str],
        *,
        lazy_health: bool = False,
    ) -> None:
        self.unit, self.shortcuts_off = Unit(meter.limits, constants), shortcuts_off
        world = WorldRewrite(function, meter)
        if "records" not in shortcuts_off:
            split_records(world.root, meter)
        # The health solver follows each health by its position, which sorting would hide.
        off = shortcuts_off | {"commuting"} if lazy_health else shortcuts_off
        dead_code = DeadCode(world.root, meter, off)
        self.root, wants = dead_code.reduced_root()
        if dead_code.shuffles and "decks" not in shortcuts_off:
            for each in (
                reached(self.root) if shortcuts_off.isdisjoint(("commuting", "sums")) else ()
            ):
                score_cards_last(each, dead_code.reordered)
            self.root = (dealer := Dealer(meter, deals_hands=True)).rewritten(self.root)
            for group in (dead_code.recursive, dead_code.deep):
                group.update([x.made for (old, _), x in dealer.copies.items() if old in group])
        if dead_code.has_records:
            blank_unread_fields(self.root, dead_code.fields)
        self.health = Health(self.root, meter) if lazy_health else None
        self.wanted = [demand is not None for demand in wants]
        self.recursive, self.counts_depth = dead_code.recursive, bool(dead_code.deep)
        self.demands, self.fields = dead_code.demands, dead_code.fields
        self.ordered, self._reordered = dead_code.ordered, dead_code.reordered
        self.regions: set[t.Function] = set()
        self.steps: dict[t.Function, list[Step]] = {}
        self._determinism = Determinism(dead_code.deep)
        self._definitions: list[ast.stmt] = []
        self._steps_written: list[ast.stmt] = []
        self._exported: list[str] = []
        self._linked: dict[t.Function, None] = {}
        self._unwritten: list[t.Function] = []
        queue = [self.root]
        for each in queue:
            if each not in self.steps:
                places = self._places(each, meter)
                self.steps[each] = [self._step(each, place, meter) for place in places]
                queue += (p.draw.function for p in places if isinstance(p.draw, t.Call))
        self.bind = self._built(self._steps_written, self._exported, meter)

    def check_failure(self, span: Span | None) -> None:
        """In a loop that may run in another order, a different turn might have failed first."""
        if span in self._reordered:
            raise Inexact("commuting")

    def problem(self, fault: Fault) -> Problem:
        problem = evolve(self.unit.problem(fault), stack=())
        self.check_failure(problem.span)
        return problem

    def _places(self, function: t.Function, meter: Meter) -> list[Place]:
        if "counter" not in self.shortcuts_off:
            function.body = with_late_returns(function.body, meter)
        return self._cut(function, Outliner, meter)

    def _cut(self, function: t.Function, outlining: type[Outliner], meter: Meter) -> list[Place]:
        outliner = outlining(function, self._determinism, meter, self.regions)
        body = outliner.rewritten(regroups_sums="sums" not in self.shortcuts_off)
        return Flow(function, body, self._determinism, meter).places

    def _built(self, steps: list[ast.stmt], names: list[str], meter: Meter) -> Binder:
        while self._unwritten:
            self._write_function(self._unwritten.pop(), meter)
        return self.unit.build(steps + self._definitions, names)

    def _link(self, function: t.Function) -> str:
        if function not in self._linked:
            self._linked[function] = None
            self._unwritten.append(function)
        return self.unit.name(function)

    def _writer(self, function: t.Function, code: t.Block, meter: Meter) -> _Writer:
        meter.pay(COMPILE_STATEMENT * sum(1 for _ in statements_in(code)))
        return _Writer(self.unit, function.name, code, self._link)

    def _write_function(self, function: t.Function, meter: Meter) -> None:
        writer = self._writer(function, function.body, meter)
        function.unset = list(Liveness(function.body, meter).at_entry)
        self._definitions.append(writer.function(function))
        is_slow = any(isinstance(each, _SLOW) for each in statements_in(function.body))
        # The cache would take 1 for 1.0.
        if is_slow and not any(each.kind in (float, ANY) for each in function.parameters):
            name, remember = self.unit.name(function), self.unit.hold(_REMEMBER)
            self._definitions += writer.lines("F = R(F)", function.span, F=name, R=remember)

    def _step(self, function: t.Function, place: Place, meter: Meter) -> Step:
        def write(code: t.Block, targets: tuple[t.Variable, ...]) -> tuple[int, int]:
            self._exported.append(name := f"step{len(self._exported)}")
            definition, price = self._writer(function, code, meter).step(name, place, code, targets)
            self._steps_written.append(definition)
            return len(self._exported) - 1, price

        draw = place.draw
        code, price = write(place.code, draw.targets if draw else ())
        operands = draw.operands if draw else ()
        literals = tuple(box(each.value) for each in operands if isinstance(each, t.Literal))
        arguments: int | State = literals
        if len(literals) < len(operands):
            arguments, _ = write([t.Return(place.span, (), tuple(map(boxed, operands)))], ())
        source: object = draw.builtin.function if isinstance(draw, t.Perform) else draw
        if type(draw) is t.Call:
            source = draw.function
        is_fixed = not loaded(operands)
        price = 1 + price // PLACE_STEPS_PER_EDGE
        made = (each for statement in statements_in(place.code) for each in statement.targets)
        if any(issubclass(each.kind, Container) for each in made):
            price += NEW_CONTAINER
        return Step(place, code, arguments, price, source, is_fixed, addition_at(place))
