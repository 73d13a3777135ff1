"""Finds the fields of records that a program reads, so that dead code can drop the others.

It goes by type. A field is read if any record of its kind has it read, or if such a record is
seen whole: compared, shown, returned as the result, or put where its type is no longer known.
Dead code starts by assuming that none is read, and goes again until the code that it keeps reads no
more than was assumed. So a log or a counter that feeds only itself is dropped.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat

from gsruntime.language.builtins.builtin import Builtin, Trait, an_item, keeps_items
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import expressions_in, statements_in
from gsruntime.values.types import Layout, Member, Type

Fields = set[tuple[Layout, int]]

# These put their operands into their result, or take it out of them, and do not look inside.
_MOVERS = op.LIST_OF, op.MAP_OF, op.JOIN, op.MERGE, op.RECORD_OF
_BLIND = op.LOOP_ITEMS, op.LOOP_PLACES


def written_field(put: t.Statement) -> tuple[Layout, int] | None:
    step = put.operands[-2]
    member: Member | None = (
        step.value if isinstance(step, t.Literal) and step.kind is Member else None
    )
    return (member.layout, member.layout.places[member.name]) if member and member.layout else None


def read_along(root: t.Expression, path: Iterable[t.Expression]) -> t.Expression:
    """What a `Put` reads on its way down this path."""
    for step in path:
        if not (isinstance(step, t.Literal) and step.kind is Member):
            root = t.Index(root.type.item or object, step.span, (root, step))
        elif (layout := root.type.layout) and layout is step.value.layout:
            name = step.value.name
            root = t.Field(layout.types[name], step.span, (root,), layout.places[name])
        else:
            root = t.Apply(
                object, step.span, (root, t.literal(step.value.name, step.span)), op.FIELD
            )
    return root


def _whole(kind: Type) -> Iterator[tuple[Layout, int]]:
    if layout := kind.innermost.layout:
        yield from ((each, at) for each in layout.reached() for at in each.places.values())


def _moved(value: t.Expression, to: Type) -> Iterator[tuple[Layout, int]]:
    if value.type.innermost.layout != to.innermost.layout:
        yield from _whole(value.type)


def _given_to(
    builtin: Builtin, operands: Sequence[t.Expression], result: Type
) -> Iterator[tuple[Layout, int]]:
    roles = dict(enumerate(parameter.role for parameter in builtin.parameters))
    if not operands or builtin in _BLIND or Trait.LENGTH in builtin.traits:
        return
    first, *rest = operands
    layout = first.type.innermost.layout
    only_moves = (
        builtin.typed in (keeps_items, an_item) and Trait.BLIND_TO_ORDER not in builtin.traits
    )
    yield from _moved(first, result) if only_moves else _whole(first.type)
    for at, operand in enumerate(rest, 1):
        yield from _whole(operand.type)
        if layout and roles.get(at) == "field":
            name = operand.value if isinstance(operand, t.Literal) else None
            if name in layout.places:
                yield layout, layout.places[name]
            else:
                yield from _whole(first.type)


def _in_expression(value: t.Expression) -> Iterator[tuple[Layout, int]]:
    if isinstance(value, t.Field):
        layout = value.operands[0].type.layout
        assert layout
        yield layout, value.at
    elif isinstance(value, t.Apply) and value.builtin is op.RECORD_OF:
        assert value.type.layout
        for operand, kind in zip(value.operands[1:], value.type.layout.types.values(), strict=True):
            yield from _moved(operand, kind)
    elif isinstance(value, t.Apply) and value.builtin not in _MOVERS:
        yield from _given_to(value.builtin, value.operands, value.type)
    elif not isinstance(value, t.IsSet):
        for operand in value.operands:
            yield from _moved(operand, value.type)


def _in_statement(statement: t.Statement) -> Iterator[tuple[Layout, int]]:
    operands, targets = statement.operands, statement.targets
    if isinstance(statement, t.Put):
        place = read_along(operands[0], operands[1:-1])
        yield from _moved(operands[-1], place.type)
        for each in expressions_in(place.operands[:1]):
            yield from _in_expression(each)
    elif isinstance(statement, t.Perform):
        yield from _given_to(statement.builtin, operands, targets[0].type)
    elif isinstance(statement, t.Call):
        for operand, parameter in zip(operands, statement.function.parameters, strict=False):
            yield from _moved(operand, parameter.type)
    elif isinstance(statement, t.Assign | t.ForEach):
        for target in targets:
            yield from _moved(operands[0], target.type)
    elif isinstance(statement, t.OddsOf):
        for operand in operands:
            yield from _whole(operand.type)


def fields_read(root: t.Function) -> Fields:
    found: Fields = set()
    # What each function's results are stored as. The root's are seen whole.
    results: dict[t.Function, list[Type]] = {root: []}
    queue = [root]
    for function in queue:
        for statement in statements_in(function.body):
            found.update(_in_statement(statement))
            for value in expressions_in(statement.operands):
                found.update(_in_expression(value))
            if isinstance(statement, t.Return):
                kinds = chain(results[function], repeat(Type(object)))
                for value, kind in zip(statement.operands, kinds, strict=False):
                    found.update(_moved(value, kind))
            if isinstance(statement, t.Call) and statement.function not in results:
                results[statement.function] = [target.type for target in statement.targets]
                queue.append(statement.function)
    return found
