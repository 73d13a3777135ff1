"""Drops every variable, statement and argument that cannot reach the result.

This is a backward liveness analysis. The live set holds (variable, aspect) pairs, stored as bits. A
statement stays if it sets something live. Otherwise only the parts of it that could fail stay. A
loop is analysed again until its live set stops growing, so a counter that feeds only itself is
dropped too. A function is reduced once for each combination of results that its callers want, and
then takes only the arguments that it still needs. A recursive function takes them all.

The same walk marks each loop as `Bounded` or `Cyclic`, and gives each roll a table that is cut down
to the part that is read.
"""

from collections.abc import Iterable, Sequence
from itertools import chain, repeat
from typing import NamedTuple

from attrs import evolve

from gsruntime.language.builtins.builtin import Effect, Trait
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.ranges import counter_of
from gsruntime.language.ir.walk import (
    assigned_in,
    expressions_in,
    has_trait,
    loaded,
    statements_in,
)
from gsruntime.odds import costs
from gsruntime.odds.dice import rolls
from gsruntime.odds.passes.demand import (
    SHAPE,
    UNORDERED,
    WHOLE,
    Aspect,
    Demand,
    Fields,
    Trimmer,
    fields_read,
    read_along,
    reads_order,
    written_field,
)
from gsruntime.odds.passes.failures import may_fail
from gsruntime.odds.passes.loops import Bounded, Cyclic, accumulators_of
from gsruntime.odds.passes.order import (
    IN_ONE_ORDER,
    SURELY_IN_ONE_ORDER,
    in_any_order,
    random_indexes,
    sorting,
)
from gsruntime.odds.passes.pools import deal_pools
from gsruntime.odds.passes.statements import Attempt, Decision
from gsruntime.odds.passes.world import WORLD
from gsruntime.odds.rewrites import reached
from gsruntime.odds.sparse import components
from gsruntime.values.kinds import ANY, List, Map, Record
from gsruntime.values.limits import Meter
from gsruntime.values.source import Span
from gsruntime.values.types import Member

_DRAWS_BLINDLY = Trait.BLIND_TO_ORDER | Trait.PICKS_AN_ITEM | Trait.SHUFFLES

# None stands for a value that is not wanted at all.
Demands = tuple[Demand | None, ...]


class Reduced(NamedTuple):
    """A function without its dead code. Its body may end with no `Return`.

    `wants` has the demand on each parameter of the original function.
    """

    function: t.Function
    wants: Demands


def _kept(variables: Sequence[t.Variable], demands: Demands) -> tuple[t.Variable, ...]:
    return tuple(x for x, demand in zip(variables, demands, strict=True) if demand is not None)


class DeadCode:
    def __init__(self, root: t.Function, meter: Meter, shortcuts_off: frozenset[str]) -> None:
        self.root, self.meter, self.shortcuts_off = root, meter, shortcuts_off
        self.fields: Fields = set()
        self.orders_read: Fields = set()
        self.has_records = self.shuffles = False
        # What is wanted of each variable after a decision, by its site.
        self.demands: dict[str, dict[t.Variable, Demand | None]] = {}
        # A place that reads each variable's order, and the code that may run in another order.
        self.ordered: dict[t.Variable, Span] = {}
        self.reordered: set[Span] = set()
        self._done: dict[tuple[t.Function, Demands], Reduced] = {}
        functions, calls = reached(root), []
        number = {function: at for at, function in enumerate(functions)}
        self._writers: set[t.Function] = set()
        for function in functions:
            statements = list(statements_in(function.body))
            values = expressions_in(x for each in statements for x in each.operands)
            self.has_records = self.has_records or any(
                x.kind is Record or x.kind is Member for x in values
            )
            self.shuffles |= any(has_trait(each, Trait.SHUFFLES) for each in statements)
            calls.append([number[each.function] for each in statements if isinstance(each, t.Call)])
            if any(isinstance(each, t.Perform) and WORLD in each.targets for each in statements):
                self._writers.add(function)
        self._recursive: set[t.Function] = set()
        groups = components(calls, [0])
        for group in groups:
            if group[1:] or group[0] in calls[group[0]]:
                self._recursive.update(functions[at] for at in group)
            if any(functions[each] in self._writers for at in group for each in (at, *calls[at])):
                self._writers.update(functions[at] for at in group)
        most, depths = meter.limits.call_depth, [0] * len(functions)
        for at in (at for group in reversed(groups) for at in group):
            if functions[at] in self._recursive:
                depths[at] = most + 1
            for callee in calls[at]:
                depths[callee] = max(depths[callee], depths[at] + 1)
        self._deep = {each for each, depth in zip(functions, depths, strict=True) if depth > most}
        # The reduced functions that recurse, and those whose call may exceed call_depth.
        self.recursive: set[t.Function] = set()
        self.deep: set[t.Function] = set()

    def writes(self, function: t.Function) -> bool:
        return function in self._writers

    def reduced_root(self) -> Reduced:
        """Reduces the program for its result alone, and not for the keys that it writes."""
        while True:
            found = self.reduced(self.root, (WHOLE, None))
            read = fields_read(found.function) | self.orders_read if self.has_records else set()
            if read <= self.fields:
                return found
            self.fields |= read
            self._done, self.recursive, self.deep = {}, set(), set()

    def reduced(self, function: t.Function, results: Demands) -> Reduced:
        if (key := (function, results)) not in self._done:
            made = t.Function(function.name, function.span, function.parameters, function.result)
            if function in self._recursive:
                self._done[key] = Reduced(made, (WHOLE,) * len(function.parameters))
                self.recursive.add(made)
            if function in self._deep:
                self.deep.add(made)
            body = _Body(self, results)
            body.trimmer.random = random_indexes(function.body)
            made.body = body.block(deal_pools(function.body), at_end=True)
            if function not in self._recursive:
                wants = tuple(map(body.demand, function.parameters))
                made.parameters = _kept(made.parameters, wants)
                self._done[key] = Reduced(made, wants)
        return self._done[key]


class _Body:
    """Reduces one function's body, walking it backward."""

    def __init__(self, dead_code: DeadCode, results: Demands) -> None:
        self.dead_code, self.results, self.meter = dead_code, results, dead_code.meter
        self.live = self._at_break = self._at_continue = self._count = 0
        self._bits: dict[t.Variable, dict[Aspect | int | str, int]] = {}
        self._commutes = dead_code.shortcuts_off.isdisjoint(("commuting", "sums"))
        self._heads: dict[t.Statement, int] = {}
        self.trimmer = Trimmer(
            self._use,
            dead_code.shortcuts_off,
            dead_code.fields,
            dead_code.orders_read,
            dead_code.ordered,
        )

    def _use(self, variable: t.Variable, demand: Demand) -> None:
        bits = self._bits.setdefault(variable, {})
        for aspect in (Aspect.SHAPE, *demand):
            if aspect not in bits:
                bits[aspect], self._count = 1 << self._count, self._count + 1
            self.live |= bits[aspect]

    def demand(self, variable: t.Variable) -> Demand | None:
        aspects = {each for each, bit in self._bits.get(variable, {}).items() if self.live & bit}
        if not aspects:
            return None
        if Aspect.WHOLE in aspects:
            return WHOLE
        is_whole_map = variable.kind is Map and Aspect.UNORDERED in aspects
        return UNORDERED if is_whole_map else frozenset(aspects - {Aspect.SHAPE})

    def _set(self, targets: Sequence[t.Variable]) -> Demands:
        """Steps back over an assignment, and returns the demands that were on its targets."""
        wanted = tuple(map(self.demand, targets))
        for target in targets:
            self.live &= ~sum(self._bits.get(target, {}).values())
        return wanted

    def _checks(self, values: Sequence[t.Expression]) -> t.Block:
        parts = [part for value in values for part in self.trimmer.failures(value)]
        return [t.Assign(part.span, (), (part,)) for part in parts]

    def _wanted(
        self, values: Sequence[t.Expression], demands: Demands, takers: Sequence[t.Variable] = ()
    ) -> tuple[t.Block, tuple[t.Expression, ...]]:
        """Drops the operands that are not wanted.

        Returns statements to run first, which keep any failures in their order, and the other
        operands.
        """
        pairs = list(zip(values, demands, strict=True))
        checks = [self._checks([value]) if demand is None else [] for value, demand in pairs]
        before: t.Block = []
        kept = []
        causes = chain(map(self.dead_code.ordered.get, takers), repeat(None))
        for (value, demand), check, cause in zip(pairs, checks, causes, strict=False):
            before += check
            if demand is not None:
                kept.append(self.trimmer.stored(value, demand, cause))
                if any(checks):
                    before.append(t.assign(temporary := t.Variable("", value.type), kept.pop()))
                    kept.append(t.load(temporary, value.span))
        return before, tuple(kept)

    def block(self, block: t.Block, *, at_end: bool = False) -> t.Block:
        """`at_end` says that the function ends after this block."""
        kept: t.Block = []
        for statement in reversed(block):
            self.meter.pay(costs.REDUCE_STATEMENT + self._count // costs.LIVE_BITS_PER_STEP)
            if isinstance(statement, t.Return | t.Break | t.Continue):
                kept = []
            kept += reversed(self._statement(statement, at_end and not kept))
        return kept[::-1]

    def _statement(self, statement: t.Statement, at_end: bool) -> t.Block:
        match statement:
            case t.Assign():
                demand = self._set(statement.targets)[0] if statement.targets else None
                if demand is None:
                    return self._checks(statement.operands)
                cause = self.dead_code.ordered.get(statement.targets[0])
                value = self.trimmer.stored(statement.operands[0], demand, cause)
                return [evolve(statement, operands=(value,))]
            case t.Put():
                return self._put(statement)
            case t.Perform():
                return self._perform(statement)
            case t.Call():
                return self._call(statement)
            case t.If():
                return self._if(statement, at_end)
            case t.Loop() | t.ForEach():
                return self._sorted_after(statement)
            case t.Return():
                self.live = 0
                before, values = self._wanted(statement.operands, self.results)
                leave = [] if at_end and not values else [evolve(statement, operands=values)]
                return [*before, *leave]
            case t.Break() | t.Continue():
                self.live = self._at_break if isinstance(statement, t.Break) else self._at_continue
                return [evolve(statement)]
        self._set(statement.targets)
        return [evolve(statement, operands=self.trimmer.whole(statement.operands))]

    def _put(self, statement: t.Put) -> t.Block:
        (target,), (read, *path, value) = statement.targets, statement.operands
        demand = self.demand(target)
        if demand is None and target.kind is Map and [index.kind for index in path] == [str]:
            return self._checks(statement.operands)
        if (field := written_field(statement)) and field not in self.dead_code.fields:
            return self._checks([*path, value, read_along(read, path)])
        if not demand and not path[1:]:
            where = self.trimmer.trim(read, SHAPE), *self.trimmer.whole(path)
            return [evolve(statement, operands=(*where, self.trimmer.blank(value)))]
        is_blind = target.kind is Map and demand != WHOLE
        read = self.trimmer.trim(read, UNORDERED if is_blind else WHOLE)
        if path[1:]:
            # The Lists on the way are indexed, so their order is read.
            self.trimmer.trim(read_along(read, path), UNORDERED)
        item = self.trimmer.in_field(value, *field) if field else self.trimmer.trim(value, WHOLE)
        put = evolve(statement, operands=(read, *self.trimmer.whole(path), item))
        indexed = (x.operands[0] for x in expressions_in([value]) if isinstance(x, t.Index))
        may_add_a_key = is_blind and not path[1:] and target not in loaded(indexed)
        return [put, *self._sorted([target] if may_add_a_key else [], put)]

    def _sorted(self, variables: Iterable[t.Variable], at: t.Statement) -> t.Block:
        return [sorting(x, at) for x in variables if self.trimmer.is_sorted(x.kind, self.demand(x))]

    def _perform(self, statement: t.Perform) -> t.Block:
        builtin, wanted = statement.builtin, self._set(statement.targets)
        if isinstance(statement, Decision):
            self.dead_code.demands[statement.site] = {x: self.demand(x) for x in self._bits}
        is_read = any(demand is not None for demand in wanted)
        if not (is_read or builtin.may_fail([each.kind for each in statement.operands])):
            return self._checks(statement.operands)
        if has_trait(statement, Trait.SHUFFLES) and wanted == (UNORDERED,) and self._commutes:
            (items,), (target,) = statement.operands, statement.targets
            copy = t.assign(target, self.trimmer.trim(items, UNORDERED))
            return [copy, sorting(target, copy, SURELY_IN_ONE_ORDER)]
        if builtin.effect is Effect.ROLLS:
            demand = (wanted[0] or SHAPE) if is_read else None
            builtin = evolve(builtin, function=rolls.tabulator(builtin, demand))
        if builtin.table and has_trait(statement, _DRAWS_BLINDLY):
            first, *rest = statement.operands
            if first.kind is Map and "commuting" not in self.dead_code.shortcuts_off:
                # Its error would name the first key that has a bad weight.
                self.dead_code.reordered.add(statement.span)
            operands = self.trimmer.trim(first, UNORDERED), *self.trimmer.whole(rest)
        else:
            operands = self.trimmer.whole(statement.operands)
        return [evolve(statement, operands=operands, builtin=builtin)]

    def _call(self, call: t.Call) -> t.Block:
        results = [*call.targets[:1], WORLD] if call.catches else list(call.targets)
        writes = self.dead_code.writes(call.function)
        wanted = self._set(results) if writes else (*self._set(results[:-1]), None)
        targets = _kept(results, wanted)
        function, wants = self.dead_code.reduced(call.function, wanted)
        if call.catches:
            self._set(error := call.targets[1:2])
            if_failed = [
                t.load(WORLD, call.span) if each is WORLD else t.literal("", call.span)
                for each in targets
            ]
            before, operands = self._wanted(call.operands, wants)
            operands += self.trimmer.whole(if_failed)
            return [*before, Attempt(call.span, targets + error, operands, function)]
        before, operands = self._wanted(call.operands, wants, call.function.parameters)
        if function.body or function in self.dead_code.deep:
            before.append(t.Call(call.span, targets, operands, function))
        return before

    def _if(self, statement: t.If, at_end: bool) -> t.Block:
        after = self.live
        then = self.block(statement.then, at_end=at_end)
        in_then, self.live = self.live, after
        otherwise = self.block(statement.otherwise, at_end=at_end)
        self.live |= in_then
        if not then and not otherwise:
            return self._checks(statement.operands)
        return [t.If(statement.span, (), self.trimmer.whole(statement.operands), then, otherwise)]

    def _sorted_after(self, loop: t.Loop | t.ForEach) -> t.Block:
        """A loop that makes no states sorts what it builds once, at its end."""
        inside = list(statements_in([loop]))
        endless = (x for x in inside if isinstance(x, t.Loop) and not counter_of(x))
        if (
            not self.trimmer.sorts
            or any(isinstance(x, t.Perform | t.Call) for x in inside)
            or any(endless)
        ):
            return self._loop(loop)
        after = self._sorted(dict.fromkeys(assigned_in([loop])), loop)
        self.trimmer.sorts = False
        made = self._loop(loop)
        self.trimmer.sorts = True
        return made + after

    def _for_each(self, loop: t.ForEach) -> t.Block:
        """Reads the items of a loop whose body is reduced, in any order if its turns commute."""
        dead_code, (items,), made = self.dead_code, loop.operands, None
        may_vary = any(x.kind in (List, Map, ANY) for x in loaded([items]))
        if may_vary and self._commutes and not loop.span.source.internal:
            functions = reached(t.Function("", loop.span, (), ANY, loop.body))
            inside = [x for function in functions for x in statements_in(function.body)]
            self.meter.pay(costs.REDUCE_STATEMENT * len(inside))
            is_open = any(isinstance(x, Cyclic | Decision) for x in inside)
            if not is_open and dead_code.deep.isdisjoint(functions):
                demands = {x: self.demand(x) for x in assigned_in(loop.body)}
                carried = {x: reads_order(y) for x, y in demands.items() if y is not None}
                if made := in_any_order(loop, carried):
                    parts = expressions_in(x for each in inside for x in each.operands)
                    dead_code.reordered.update([x.span for x in inside], [x.span for x in parts])
        first, *checks = made or [loop]
        items = self.trimmer.trim(items, UNORDERED if made else WHOLE)
        if made and dead_code.shuffles:
            # This tells `decks` that the loop need not draw the cards one by one.
            items = t.Apply(items.type, items.span, (items,), IN_ONE_ORDER)
        return [evolve(first, operands=(items,)), *checks]

    def _loop(self, loop: t.Loop | t.ForEach) -> t.Block:
        after, outer = self.live, (self._at_break, self._at_continue)
        head = after | self._heads.get(loop, 0)
        while True:
            self.live = head
            step = self.block(loop.step) if isinstance(loop, t.Loop) else []
            self._at_break, self._at_continue = after, self.live
            body = self.block(loop.body)
            self._set(loop.targets)
            test = self.trimmer.whole(loop.operands) if isinstance(loop, t.Loop) else ()
            if self.live | head == head:
                break
            head |= self.live
        self._heads[loop] = head
        self._at_break, self._at_continue = outer
        self.live = after
        if isinstance(loop, t.ForEach):
            if not body:
                return self._checks(loop.operands)
            self.live = head
            return self._for_each(t.ForEach(loop.span, loop.targets, loop.operands, body))
        made = t.Loop(loop.span, (), test, body, step)
        counter = counter_of(made)
        only_counts = counter and len(body + step) == 1 and self.demand(counter) is None
        if only_counts and not any(map(may_fail, test)):
            return self._checks(test)
        self.live = head
        if counter or isinstance(loop, Bounded):
            return [Bounded(loop.span, (), test, body, step)]
        return [Cyclic(loop.span, (), test, body, step, accumulators_of(made))]
