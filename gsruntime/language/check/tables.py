"""Lowers gsTable to a constant.

The table's cells are read while the script is checked. They become records when the constants are
evaluated, because a blank cell takes its field's default, and a default may be any constant. So a
table of any size is one node of the tree, and costs no steps.
"""

from functools import partial

from gsruntime.language.builtins.builtin import Trait
from gsruntime.language.check.emitter import Emitter
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.syntax import nodes as n
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import List, Map, Value
from gsruntime.values.limits import Meter
from gsruntime.values.source import Span
from gsruntime.values.tables.cells import Cells
from gsruntime.values.types import Type

_EXAMPLE = 'Write const Map<Unit> UNITS = gsTable("units.csv"); where Unit is a record.'


def lower_declared(emit: Emitter, node: n.Expression, kind: Type) -> t.Expression:
    """Lower the value of a declaration. Only here is a table's type known."""
    call = n.ungrouped(node)
    symbol = emit.meanings.get(call)
    if isinstance(call, n.Call) and symbol and symbol.kind == "builtin":
        if Trait.READS_A_TABLE in emit.linker.environment.builtins[symbol.name].traits:
            emit.linker.table_types[call] = kind
    return emit.lower(node)


def lower_table(emit: Emitter, node: n.Call, values: list[t.Expression]) -> t.Expression:
    span, kind = emit.span(node), emit.linker.table_types.get(node)
    if kind is None or kind.kind not in (List, Map):
        message = "gsTable must be the whole value in the declaration of a List or a Map."
        emit.report.error(span, message, _EXAMPLE)
        return emit.rules.failed(span)
    texts = [each.value for each in values if isinstance(each, t.Literal)]
    if len(texts) < len(values):
        message = "A table is read before the script runs, so its name cannot be worked out."
        emit.report.error(span, message, "Give plain text in quotes, or a constant that holds it.")
    # None stands for an argument whose error has been reported.
    if len(texts) < len(values) or None in texts:
        return emit.rules.failed(span)
    name, sheet, *_ = *texts, None
    try:
        cells = emit.linker.resolver.find_table(name, sheet or None, span.source)
    except Fault as fault:
        emit.report.refuse(span, fault)
        return emit.rules.failed(span)
    emit.linker.tables[node] = cells
    return _constant(emit, name, cells, kind, span)


def _constant(emit: Emitter, name: str, cells: Cells, kind: Type, span: Span) -> t.Constant:
    rows = t.Apply(kind, span, (), op.operation(partial(_rows, cells, kind), name="table"))
    function = t.Function(name, span, (), kind, [t.Return(span, (), (rows,))])
    emit.linker.computed.append(function)
    return t.Constant(kind, span, (), function)


def _rows(cells: Cells, kind: Type, meter: Meter) -> Value:
    # A script with no table starts sooner without this.
    from gsruntime.values.tables.rows import table_value

    try:
        return table_value(cells, kind, meter.limits)
    except Fault as fault:
        # No run has started, so this is not a run-time error.
        fault.kind = "type" if fault.kind == "runtime" else fault.kind
        raise
