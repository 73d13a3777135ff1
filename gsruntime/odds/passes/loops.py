"""The two kinds of loop that odds tell apart, and the roles of their variables."""

from collections import Counter

from attrs import define

from gsruntime.language.ir import tree as t
from gsruntime.language.ir.ranges import range_counter_of
from gsruntime.language.ir.walk import (
    appended,
    assigned_in,
    constant_increment,
    expressions_in,
    increments,
    loaded,
    statements_in,
)
from gsruntime.odds.passes.demand import fails_itself


@define(eq=False, repr=False)
class Bounded(t.Loop):
    """A loop that ends whatever is rolled, and so never comes back to a state."""


@define(eq=False, repr=False)
class Cyclic(t.Loop):
    """Any other loop. Its `accumulators` may grow, but never affect which way it goes."""

    accumulators: frozenset[t.Variable]


def _grows(statement: t.Statement) -> bool:
    if appended(statement):
        return True
    if type(statement) is not t.Assign or not statement.targets:
        return False
    target, value = statement.targets[0], statement.operands[0]
    is_sum = isinstance(value, t.Arithmetic) and value.symbol in "+-"
    return is_sum and target.kind in (int, float) and target in loaded([value])


def accumulators_of(loop: t.Loop) -> frozenset[t.Variable]:
    statements = list(statements_in([loop]))
    steering: list[t.Variable] = []
    sources: dict[t.Variable, list[t.Variable]] = {}
    for statement in statements:
        if not isinstance(statement, t.Assign | t.Return):
            steering += loaded(statement.operands)
        steering += loaded(filter(fails_itself, expressions_in(statement.operands)))
        for target in statement.targets:
            sources.setdefault(target, []).extend(loaded(statement.operands))
    for variable in steering:
        steering += sources.pop(variable, ())
    # One that is also worked out from itself in another way, as by gsMin, may well be bounded.
    others = (each for each in statements if each.targets and not _grows(each))
    steering += (each.targets[0] for each in others if each.targets[0] in loaded(each.operands))
    return frozenset(each.targets[0] for each in statements if _grows(each)) - set(steering)


def sums_in(block: t.Block) -> list[t.Variable]:
    """The Integers that are only ever added to. Those that count by a constant come first."""
    adding = [each for each in statements_in(block) if increments(each)]
    adding.sort(key=lambda each: constant_increment(each) is None)
    adds, writes = Counter(each.targets[0] for each in adding), Counter(assigned_in(block))
    return [variable for variable, count in adds.items() if count == writes[variable]]


def _other_operands(statement: t.Statement) -> list[t.Expression]:
    terms = increments(statement)
    return [term for _, term in terms] if terms else list(statement.operands)


def other_reads(block: t.Block) -> list[t.Variable]:
    """Each read that is not of a variable in order to add to it."""
    return loaded(x for statement in statements_in(block) for x in _other_operands(statement))


def counters_of(loop: t.Loop) -> list[t.Variable]:
    """The variables that the loop adds to, and does nothing else with."""
    read = set(other_reads([loop]))
    return [variable for variable in sums_in([loop]) if variable not in read]


def counting_test(loop: t.Loop) -> t.Compare | None:
    """The `i < n` of a counted loop that reads its index nowhere else, and has no cycle inside."""
    index, (test,) = range_counter_of(loop), loop.operands
    if not (index and isinstance(test, t.Compare)) or other_reads([loop]).count(index) != 1:
        return None
    has_cycle = any(isinstance(each, Cyclic) for each in statements_in([loop]))
    return test if isinstance(test.operands[1], t.Literal | t.Load) and not has_cycle else None
