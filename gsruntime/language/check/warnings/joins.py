"""Finds text that `+` puts into a List, where a sentence was meant.

Adding a String to a List is usually right, so there must be a sign of a sentence: a space at the
end of the text before the List, or a result that is then turned into text.
"""

from collections.abc import Sequence

from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import applies
from gsruntime.language.resolve.report import Report
from gsruntime.values.kinds import List

_MESSAGE = "This + makes a List with the text as one of its items."
_HINT = 'To make text, write gsJoin(list, ", ") or $"...{list}".'


def _edge(text: t.Expression, end: int) -> str:
    """The first or last character, if it is written out."""
    part = text.operands[end] if _is_built_text(text) else text
    return part.value[end] if type(part) is t.Literal and part.kind is str and part.value else ""


def _is_built_text(value: t.Expression) -> bool:
    return type(value) is t.Concat or applies(value, op.ADD_TO_TEXT)


def _leads_a_list(join: t.Expression) -> bool:
    left, right = join.operands
    return right.kind is List and (left.kind is str or _is_built_text(left))


def warn_of_text_joined_to_lists(report: Report, expressions: Sequence[t.Expression]) -> None:
    for each in expressions:
        if type(each) is not t.Apply:
            continue
        if each.builtin is op.JOIN:
            if _leads_a_list(each) and _edge(each.operands[0], -1) == " ":
                report.warn(each.span, _MESSAGE, _HINT)
        elif each.builtin is op.TO_TEXT and applies(join := each.operands[0], op.JOIN):
            while applies(join.operands[0], op.JOIN):
                join = join.operands[0]
            first = _edge(join.operands[1], 0)
            if _leads_a_list(join) or (first and not first.isalnum()):
                report.warn(join.span, _MESSAGE, _HINT)
