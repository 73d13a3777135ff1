"""Tells which code can fail."""

from gsruntime.language.ir import tree as t
from gsruntime.values.kinds import ANY, NUMBERS


def fails_itself(value: t.Expression) -> bool:
    """Whether this operation can fail on good operands. Overflow and size do not count."""
    kinds = {operand.kind for operand in value.operands}
    match value:
        case t.Load():
            return value.checked
        case t.Arithmetic():
            divisor = value.operands[1]
            safe = value.symbol not in "/%" or (isinstance(divisor, t.Literal) and divisor.value)
            fits = kinds.issubset(NUMBERS) or (value.symbol == "+" and str in kinds)
            return not (safe and fits)
        case t.Compare():
            return ANY in kinds and value.symbol[0] in "<>"
        case t.Apply():
            return value.builtin.may_fail([operand.kind for operand in value.operands])
    return isinstance(value, t.Index)


def may_fail(value: t.Expression) -> bool:
    return fails_itself(value) or any(map(may_fail, value.operands))


def statement_may_fail(statement: t.Statement) -> bool:
    """The statements inside it are not looked at."""
    kinds = [operand.kind for operand in statement.operands]
    if isinstance(statement, t.Perform) and statement.builtin.may_fail(kinds):
        return True
    return isinstance(statement, t.Put | t.Call | t.OddsOf) or any(
        map(may_fail, statement.operands)
    )
