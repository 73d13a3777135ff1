"""The statement at which `best/` lets the players choose."""

from attrs import define

from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import statements_in


@define(eq=False, repr=False)
class Decision(t.Perform):
    """No roll may be moved past it, since the players choose by what has been rolled."""

    site: str


def decides(statement: t.Statement) -> bool:
    return any(isinstance(each, Decision) for each in statements_in([statement]))
