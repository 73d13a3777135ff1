"""Warnings about code that runs, but not as it was meant to. They are read off the lowered tree."""

from collections.abc import Container, Sequence

from gsruntime.language.check.warnings.copies import LostChanges
from gsruntime.language.check.warnings.counters import warn_of_reused_counters
from gsruntime.language.check.warnings.joins import warn_of_text_joined_to_lists
from gsruntime.language.check.warnings.results import Purposes, warn_of_unused_results
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import expressions_in, statements_in
from gsruntime.language.resolve.report import Report


def warn_of_mistakes(
    report: Report,
    main: t.Function,
    others: Sequence[t.Function],
    adopted: Container[t.Function],
    *,
    in_session: bool,
) -> None:
    """A body with an error has gaps, so nothing is said until the errors are mended."""
    if report.errors:
        return
    purposes = Purposes(others)
    for function in (main, *others):
        if function in adopted:
            continue
        source = function.span.source
        if source.name.startswith("stdlib/") and source is not main.span.source:
            continue
        statements = list(statements_in(function.body))
        expressions = list(expressions_in(x for each in statements for x in each.operands))
        read = {each.variable for each in expressions if type(each) is t.Load}
        is_main = function is main
        changes = LostChanges(report, purposes, read)
        changes.find_copies(
            statements, () if is_main else function.parameters, kept=is_main and in_session
        )
        changes.warn(function.body)
        warn_of_unused_results(report, statements, read, purposes)
        warn_of_reused_counters(report, function.body)
        warn_of_text_joined_to_lists(report, expressions)
