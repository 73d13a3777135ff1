"""Turns stretches of code into functions of their own, so that their tables are reused.

A *region* starts at a statement that draws, or at the making of a List or Map to draw from. It ends
where every variable that it made is dead again.

`if (1d20 + 5 >= 15) ogre -= 1d8 + 2;` is one. A variable that a region only adds to starts
at 0 inside it, and the amount is added afterwards. So this region takes no arguments, and its nine
outcomes are worked out once, in place of 160 rolls for every state. A region is made only if some
live variable stays outside it, since otherwise no table would be used twice.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from attrs import define, evolve

from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.ranges import range_counter_of
from gsruntime.language.ir.walk import (
    assigned_in,
    expressions_in,
    increments,
    is_load_of,
    loaded,
    read_in,
    statements_in,
)
from gsruntime.odds.passes.failures import may_fail
from gsruntime.odds.passes.flow import Determinism, Liveness
from gsruntime.odds.passes.loops import Bounded, Cyclic, regrouped
from gsruntime.values.kinds import ANY, List, Map
from gsruntime.values.limits import Meter
from gsruntime.values.source import Span

_LONGEST_REGION = 40
_JUMP = t.Return | t.Break | t.Continue
_TURNS = op.operation(lambda start, bound, more: max(0, bound - start + more), metered=False)


@define(eq=False, repr=False)
class Repeat(t.Call):
    """Calls a region as many times as its last operand says, and adds up the amounts."""


def _added(variable: t.Variable, amount: t.Expression) -> t.Statement:
    span = amount.span
    return t.assign(variable, t.Arithmetic(int, span, (t.load(variable, span), amount), "+"))


def indexed_loops(block: t.Block, determinism: Determinism) -> t.Block:
    """Rewrites each `for ... in` that draws to use an index, which can be part of a state."""
    made: t.Block = []
    for original in block:
        if determinism.holds(original):
            made.append(original)
            continue
        loop = original.with_blocks(
            [indexed_loops(inner, determinism) for inner in original.blocks]
        )
        made += indexed_loop(loop) if isinstance(loop, t.ForEach) else [loop]
    return made


def indexed_loop(loop: t.ForEach) -> t.Block:
    span, items, at = loop.span, t.Variable("", List), t.Variable("", int)
    length = t.Apply(int, span, (t.load(items, span),), op.LENGTH)
    item = t.assign(loop.targets[0], t.Index(ANY, span, (t.load(items, span), t.load(at, span))))
    test = t.Compare(int, span, (t.load(at, span), length), "<")
    made = Bounded(span, (), (test,), [item, *loop.body], [_added(at, t.literal(1, span))])
    return [t.assign(items, loop.operands[0]), t.assign(at, t.literal(0, span)), made]


def _starts_to_fill(block: t.Block) -> bool:
    """Whether the block starts by filling a List or Map in a loop, as to pick from it."""
    match block:
        case [t.Assign(targets=[made]), t.ForEach() | t.Loop() as loop, *_]:
            return made.kind in (List, Map) and made in assigned_in([loop])
    return False


def _sums(region: t.Block) -> dict[t.Variable, Span]:
    """The variables that are only added to, and where that first happens."""
    statements = list(statements_in(region))
    operands = [operand for statement in statements for operand in statement.operands]
    unsure = {x.variable for x in expressions_in(operands) if isinstance(x, t.Load) and x.checked}
    reads, writes = Counter(loaded(operands)), Counter(assigned_in(region))
    adding = [statement for statement in statements if increments(statement)]
    adds = Counter(statement.targets[0] for statement in adding)
    return {
        variable: statement.span
        for statement in reversed(adding)
        if reads[variable := statement.targets[0]] == writes[variable] == adds[variable]
        and variable not in unsure
    }


class Outliner:
    """Rewrites one function. The regions that it makes are rewritten when their turn comes."""

    def __init__(
        self, function: t.Function, determinism: Determinism, meter: Meter, regions: set[t.Function]
    ) -> None:
        self.function, self.determinism, self.meter, self.regions = (
            function,
            determinism,
            meter,
            regions,
        )
        self.body = indexed_loops(function.body, determinism)
        self.live = Liveness(self.body, meter)
        self.amounts: set[t.Variable] = set()

    def rewritten(self, *, regroups_sums: bool) -> t.Block:
        self.regroups_sums = regroups_sums
        return self._block(self.body, None, has_first=self.function in self.regions)

    def _block(
        self, block: t.Block, loop: t.Statement | None, *, has_first: bool = False
    ) -> t.Block:
        """If `has_first`, the first drawing statement stays, so no region just calls itself."""
        made: t.Block = []
        at = 0
        while at < len(block):
            statement, following = block[at], block[at : at + _LONGEST_REGION]
            draws = not self.determinism.holds(statement)
            if not has_first and (draws or (loop and _starts_to_fill(following))):
                region = self._region_at(following)
                drawing = [each for each in region if not self.determinism.holds(each)]
                # A loop that draws merges more states if it is run once for them all.
                suits = drawing and (draws or not any(each.blocks for each in drawing))
                if suits and (call := self._outlined(region, loop)):
                    made += call
                    at += len(region)
                    continue
            if draws:
                has_first = False
                inside = statement if isinstance(statement, t.Loop) else loop
                blocks = [self._block(each, inside) for each in statement.blocks]
                statement = statement.with_blocks(blocks)
                if isinstance(statement, Bounded) and (at_once := self._as_repeat(statement)):
                    made += at_once
                    at += 1
                    continue
            made.append(statement)
            at += 1
        return made

    def _as_repeat(self, loop: Bounded) -> t.Block | None:
        """Rewrites a counted loop as one `Repeat`, if each turn only adds the same region."""
        (test,), span = loop.operands, loop.span
        match [*loop.body, *loop.step]:
            case [t.Call(targets=(_, amount)) as call, add, _] if call.function in self.regions:
                terms, counter = increments(add) or [], range_counter_of(loop)
            case _:
                return None
        adds_it = len(terms) == 1 and terms[0][0] == "+" and is_load_of(terms[0][1], amount)
        is_steady = set(assigned_in([loop])).isdisjoint(loaded(call.operands))
        if not (counter and adds_it and is_steady and amount in self.amounts):
            return None
        assert isinstance(test, t.Compare)
        turns = t.Variable("", int)
        more, count = t.literal(int(test.symbol == "<="), span), t.load(turns, span)
        left = t.Apply(int, span, (*test.operands, more), _TURNS)
        repeat = Repeat(call.span, call.targets, (*call.operands, count), call.function)
        return [t.assign(turns, left), repeat, add, _added(counter, count)]

    def _region_at(self, block: t.Block) -> t.Block:
        # A temporary that the first statement sets counts as new, even if it only ends an `&&`.
        before = self.live.before[block[0]] - {x for x in assigned_in(block[:1]) if not x.name}
        for length, last in enumerate(block, 1):
            if self.live.after[last] <= before:
                return block[:length] if length > 1 or last.blocks else []
        return block[:1] if block[0].blocks else []

    def _hoisted(self, region: t.Block) -> tuple[t.Block, t.Block]:
        """Moves draws' arguments out first: `gsMin(3, armies)` has fewer values than `armies`."""
        first: t.Block = []
        rest: t.Block = []
        assigned: set[t.Variable] = set()
        may_leave = False
        for statement in region:
            if self.determinism.is_draw(statement) and not may_leave:
                operands = list(statement.operands)
                for at, operand in enumerate(operands):
                    is_safe = operand.operands and not may_fail(operand)
                    if is_safe and assigned.isdisjoint(loaded([operand])):
                        first.append(t.assign(temporary := t.Variable("", operand.type), operand))
                        operands[at] = t.load(temporary, operand.span)
                statement = evolve(statement, operands=tuple(operands))
            assigned.update(assigned_in([statement]))
            may_leave |= any(isinstance(each, _JUMP) for each in statements_in([statement]))
            rest.append(statement)
        return first, rest

    def _outlined(self, region: t.Block, loop: t.Statement | None) -> t.Block | None:
        span, live_before = region[0].span, self.live.before[region[0]]
        first, body = self._hoisted(region)
        sums = _sums(body) if self.regroups_sums else {}
        exits = _RegionExits(self.live, body, self.live.after[region[-1]], sums, span)
        body = [t.assign(each, t.literal(0, span)) for each in sums] + regrouped(exits.body, sums)
        reads = Liveness(body, self.meter).at_entry
        has_loop = any(
            isinstance(each, t.Loop) and not self.determinism.holds(each)
            for each in statements_in(region)
        )
        # A loop that is not inside another is best run once for all states, since running it for
        # each input merges fewer.
        gains = not live_before <= reads and not (has_loop and reads and not loop)
        if not gains and not (has_loop and isinstance(loop, Cyclic)):
            return None
        parameters = tuple(each for each in dict.fromkeys(read_in(body)) if each in reads)
        function = t.Function(self.function.name, span, parameters, ANY, body)
        self.regions.add(function)
        self.amounts.update(exits.amounts.values())
        call = t.Call(span, exits.targets, tuple(t.load(x, span) for x in parameters), function)
        return [*first, call, *regrouped([*exits.after_call()], sums)]


class _RegionExits:
    """Turns each way out of a region into a `Return`.

    It returns a number that says which way was taken, the region's outputs, and any result of the
    enclosing function.
    """

    def __init__(
        self,
        live: Liveness,
        region: t.Block,
        live_after: frozenset[t.Variable],
        sums: dict[t.Variable, Span],
        span: Span,
    ) -> None:
        self.live, self.sums, self.span = live, sums, span
        found = list(self._ways_out(region, nested=False))
        self.ways = list({type(way): way for way in found}.values())
        needed = live_after.union(
            *(live.before[way] for way in found if not isinstance(way, t.Return))
        )
        self.outputs = [each for each in dict.fromkeys(assigned_in(region)) if each in needed]
        returns = [way.operands for way in found if isinstance(way, t.Return)]
        self.results = [
            t.Variable("", values[0].type if len({each.type for each in values}) == 1 else ANY)
            for values in zip(*returns, strict=True)
        ]
        self.number = t.Variable("", int)
        self.amounts = {each: t.Variable("", int) for each in self.outputs if each in sums}
        self.targets = (self.number, *(self.amounts.get(v, v) for v in self.outputs), *self.results)
        self.body = [*self._block(region, set(found)), self._leave(0, live_after)]

    def _ways_out(self, block: t.Block, *, nested: bool) -> Iterator[t.Statement]:
        for statement in block:
            if isinstance(statement, t.Return) or (
                isinstance(statement, t.Break | t.Continue) and not nested
            ):
                yield statement
            for inner in statement.blocks:
                yield from self._ways_out(inner, nested=nested or not isinstance(statement, t.If))

    def _block(self, block: t.Block, ways_out: set[t.Statement]) -> t.Block:
        made: t.Block = []
        for statement in block:
            if statement in ways_out:
                number = 1 + [type(way) for way in self.ways].index(type(statement))
                live = () if isinstance(statement, t.Return) else self.live.before[statement]
                made.append(self._leave(number, live, statement.operands))
            else:
                blocks = [self._block(each, ways_out) for each in statement.blocks]
                made.append(statement.with_blocks(blocks))
        return made

    def _leave(
        self, number: int, live: Collection[t.Variable], results: Sequence[t.Expression] = ()
    ) -> t.Return:
        zero = t.literal(0, self.span)
        outputs = [t.load(each, self.span) if each in live else zero for each in self.outputs]
        values = (t.literal(number, self.span), *outputs, *(results or [zero] * len(self.results)))
        return t.Return(self.span, (), values)

    def after_call(self) -> Iterator[t.Statement]:
        span = self.span
        for variable, amount in self.amounts.items():
            yield _added(variable, t.load(amount, self.sums[variable]))
        for number, way in enumerate(self.ways, 1):
            results = tuple(t.load(x, span) for x in self.results if isinstance(way, t.Return))
            test = t.Compare(int, span, (t.load(self.number, span), t.literal(number, span)), "==")
            yield t.If(span, (), (test,), [evolve(way, operands=results)], [])
