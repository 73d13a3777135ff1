"""Walks and pattern matches over the lowered tree, for both the compiler and the odds solvers."""

from collections.abc import Iterable, Iterator

from attrs import evolve

from gsruntime.language.builtins.builtin import Trait
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.values.kinds import List
from gsruntime.values.types import Member


def statements_in(block: Iterable[t.Statement]) -> Iterator[t.Statement]:
    """Every statement, nested ones too, in source order."""
    stack = list(block)[::-1]
    while stack:
        statement = stack.pop()
        yield statement
        for inner in reversed(statement.blocks):
            stack += reversed(inner)


def expressions_in(roots: Iterable[t.Expression]) -> Iterator[t.Expression]:
    stack = list(roots)
    while stack:
        expression = stack.pop()
        yield expression
        stack += expression.operands


def loaded(expressions: Iterable[t.Expression]) -> list[t.Variable]:
    return [each.variable for each in expressions_in(expressions) if type(each) is t.Load]


def read_in(block: Iterable[t.Statement]) -> list[t.Variable]:
    return loaded(operand for statement in statements_in(block) for operand in statement.operands)


def assigned_in(block: Iterable[t.Statement]) -> list[t.Variable]:
    return [target for statement in statements_in(block) for target in statement.targets]


def copied(
    block: t.Block, old: t.Variable | None = None, new: t.Expression | None = None
) -> t.Block:
    """A copy of the statements, in which each read of `old` is replaced by `new`."""

    def value(each: t.Expression) -> t.Expression:
        if new and isinstance(each, t.Load) and each.variable is old:
            return new
        return (
            evolve(each, operands=(*map(value, each.operands),)) if new and each.operands else each
        )

    return [
        evolve(x, operands=(*map(value, x.operands),)).with_blocks(
            [copied(inner, old, new) for inner in x.blocks]
        )
        for x in block
    ]


def returns_a_value(script: t.Function) -> bool:
    """The checker supplies a 0 at the end of a script and for `return;`, which does not count."""
    texts = (each.span.text for each in statements_in(script.body) if isinstance(each, t.Return))
    return any(text and not text.endswith(";") for text in texts)


def own_jumps(block: t.Block) -> Iterator[t.Statement]:
    """Each `Break` and `Continue` that belongs to the loop around this block."""
    stack = list(block)
    while stack:
        statement = stack.pop()
        if isinstance(statement, t.Break | t.Continue):
            yield statement
        elif isinstance(statement, t.If):
            stack += statement.then + statement.otherwise


def is_load_of(expression: t.Expression, variable: t.Variable) -> bool:
    return type(expression) is t.Load and expression.variable is variable


def applies(expression: t.Expression, builtin: object) -> bool:
    return type(expression) is t.Apply and expression.builtin is builtin


def increments(statement: t.Statement) -> list[tuple[str, t.Expression]] | None:
    """For `n = n + a - b` on Integers, the terms after `n` with their signs."""
    if type(statement) is not t.Assign or not statement.targets:
        return None
    terms, left = [], statement.operands[0]
    while type(left) is t.Arithmetic and left.kind is int and left.symbol in "+-":
        terms.append((left.symbol, left.operands[1]))
        left = left.operands[0]
    return terms[::-1] if terms and is_load_of(left, statement.targets[0]) else None


def constant_increment(statement: t.Statement) -> int | None:
    terms = increments(statement)
    if terms and len(terms) == 1 and type(amount := terms[0][1]) is t.Literal:
        return int(amount.value if terms[0][0] == "+" else -amount.value)
    return None


def appended(statement: t.Statement) -> tuple[t.Load, list[t.Expression]] | None:
    """For `x = x + a + b` on a String or List, the read of `x` and what is added to it."""
    if type(statement) is not t.Assign or not statement.targets:
        return None
    target, value = statement.targets[0], statement.operands[0]
    parts: list[t.Expression] = []
    if target.kind is List:
        while applies(value, op.JOIN):
            value, last = value.operands
            parts.insert(0, last)
    elif target.kind is str:
        if applies(value, op.TO_TEXT) and applies(value.operands[0], op.ADD_TO_TEXT):
            value, *parts = value.operands[0].operands
        if type(value) is t.Concat:
            value, parts = value.operands[0], [*value.operands[1:], *parts]
    if parts and type(value) is t.Load and value.variable is target:
        return value, parts
    return None


def appended_below(statement: t.Statement) -> t.Expression | None:
    """The `a` of `x.list += a` or `x[i] += a`, where the target is known to be a List."""
    if type(statement) is not t.Put or not applies(statement.operands[-1], op.JOIN):
        return None
    read, added = statement.operands[-1].operands
    return added if read.kind is List and reads_target(read, statement) else None


def removed(statement: t.Statement) -> t.Expression | None:
    """The `i` of `x = gsRemove(x, i)`. In a `Put`, `x` is an item or field, such as `game.deck`."""
    if type(statement) not in (t.Assign, t.Put) or not statement.targets:
        return None
    if not applies(value := statement.operands[-1], op.REMOVE):
        return None
    return value.operands[1] if reads_target(value.operands[0], statement) else None


def is_taken(statement: t.Statement, following: t.Statement) -> bool:
    """Whether these are `item = x[i]; x = gsRemove(x, i);`, so that the item moves out of `x`."""
    if type(statement) is not t.Assign or type(read := statement.operands[0]) is not t.Index:
        return False
    at = removed(following)
    return (
        at is not None
        and _are_same(read.operands[1], at)
        and reads_target(read.operands[0], following)
        and set(statement.targets).isdisjoint(loaded([read]))
    )


def reads_target(read: t.Expression, statement: t.Statement) -> bool:
    """Whether the expression reads the very variable, item or field that the statement sets."""
    for step in reversed(statement.operands[1:-1]):
        if type(read) is t.Field and isinstance(step, t.Literal) and step.kind is Member:
            layout = read.operands[0].type.layout
            is_same = layout is not None and layout.places.get(step.value.name) == read.at
        else:
            is_same = type(read) is t.Index and _are_same(read.operands[1], step)
        if not is_same:
            return False
        read = read.operands[0]
    return is_load_of(read, statement.targets[0])


def _are_same(one: t.Expression, other: t.Expression) -> bool:
    if isinstance(one, t.Literal) and isinstance(other, t.Literal):
        return one.kind is other.kind and bool(one.value == other.value)
    return one is other or (isinstance(one, t.Load) and is_load_of(other, one.variable))


def has_trait(node: t.Expression | t.Statement, traits: Trait) -> bool:
    """Whether the node calls a builtin that has any of these traits."""
    return isinstance(node, t.Apply | t.Perform) and bool(node.builtin.traits & traits)


def alike(one: t.Expression, other: t.Expression) -> bool:
    """Whether two expressions are written the same."""
    facts = ("variable", "value", "symbol", "builtin", "at", "function")
    return (
        type(one) is type(other)
        and one.type == other.type
        and all(getattr(one, fact, None) == getattr(other, fact, None) for fact in facts)
        and len(one.operands) == len(other.operands)
        and all(map(alike, one.operands, other.operands))
    )
