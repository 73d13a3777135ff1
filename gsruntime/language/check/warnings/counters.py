"""Finds a loop that starts its outer loop's counter afresh."""

from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import assigned_in, constant_increment, loaded
from gsruntime.language.resolve.report import Report


def _counters(loop: t.Loop) -> frozenset[t.Variable]:
    """What the step of a `for` sets, or what a `while` both tests and counts."""
    tested = set(loaded(loop.operands))
    counted = {each.targets[0] for each in loop.body if constant_increment(each)} & tested
    return frozenset(each for each in assigned_in(loop.step) or counted if each.name)


def _started(before: t.Statement | None, loop: t.Statement) -> t.Variable | None:
    """The variable that a loop's heading gives a first value, unless from its own value."""
    first = loop.body[0] if type(loop) is t.ForEach and loop.body else before
    if type(first) is not t.Assign or not first.targets:
        return None
    is_in_heading = loop.span.start <= first.span.start < loop.span.end
    goes_on = first.targets[0] in loaded(first.operands)
    return first.targets[0] if is_in_heading and not goes_on else None


def warn_of_reused_counters(
    report: Report, block: t.Block, outer: tuple[frozenset[t.Variable], ...] = ()
) -> None:
    for before, each in zip([None, *block], block, strict=False):
        if outer and isinstance(each, t.Loop | t.ForEach):
            variable = _started(before, each)
            if variable and any(variable in counters for counters in outer):
                message = f"{variable.name} is already the counter of a loop around this one."
                report.warn(each.span, message, "They are one variable. Give this another name.")
        inside = (*outer, _counters(each)) if type(each) is t.Loop else outer
        for inner in each.blocks:
            warn_of_reused_counters(report, inner, inside)
